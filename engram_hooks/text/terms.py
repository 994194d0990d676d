"""Turning text into index terms, the same way for memories and for queries.

A word gives its stem, and its first four letters as a weaker term that bridges what the stemmer misses, English and
Spanish cognates included. Code gives its parts and also itself, joined up. Scripts that are written without spaces
give overlapping pairs of characters. Any change here must raise the index's `VERSION`, which rebuilds it.

Memories mix English and Spanish, so every word goes through both stemmers.
English is left to the porter stemmer that SQLite's FTS5 already has, which costs a hook no import.
FTS5 has none for Spanish, so a short table of endings follows.
"""

import atexit
import re
import sqlite3
import unicodedata
from _thread import allocate_lock  # importing threading would cost a hook a millisecond
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from engram_hooks.text.strings import letters_only, unaccented

ENGLISH = frozenset(
    """a about an and are as at be been but by can could did do does for from had has have how i if in into is it its
    me my no not of on or our s should so t than that the their them then there these they this those to us was we were
    what when where which who whom why will with would you your""".split()  # noqa: SIM905
)
SPANISH = frozenset(
    """a al como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el ella ellos en era es esa ese eso
    esta estas este esto estos fue fueron ha han la las le les lo los mas me mi no nos o para pero por porque que quien
    quienes se ser si son su sus te tu un una unas unos y ya""".split()  # noqa: SIM905
)
STOP_WORDS = ENGLISH | SPANISH

_LANGUAGE_SAMPLE = 1000  # characters
_OPTIONAL_VOWELS = "[\u0591-\u05bd\u05bf-\u05c2\u05c4-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]"  # Hebrew, Arabic
_SOUTHEAST_ASIAN = (("\u0e00", "\u0eff"), ("\u1000", "\u109f"), ("\u1780", "\u17ff"))  # Thai, Lao, Burmese, Khmer
_ALEFS = str.maketrans("\u0622\u0623\u0625\u0671", "\u0627" * 4)
# Unicode does not take these apart into a letter and an accent.
_STROKES_AND_LIGATURES = str.maketrans(
    dict(zip("łŁøØđĐðÐħĦŧŦı", "lLoOdDdDhHtTi", strict=True))
    | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th"}
)
_LONGEST_LETTER = 8
_SPELLED = {"#": "sharp", "++": "plusplus"}
_PUNCTUATION = "\"'`*_.,;:!?¿¡()[]{}<>"

_SPANISH_ENDINGS = frozenset(
    """acion ion amiento imiento ament idad ando iendo aron ieron amo emo imo ado ada ido ida
    ar er ir ico ica ivo iva ismo encia ancia oso osa""".split()  # noqa: SIM905
)
_PORTER_MISSES = {"added": "add", "adding": "add", "tried": "try", "tries": "try", "embed": "embed"}
_PORTER_MISSES |= {"statuses": "statu", "aliases": "alia"}
_LONGEST_ENDING = 7
_SHORTEST_STEM = 3
_MOST_STEMS_KEPT = 200_000
_known_stems: dict[str, str] = {}
_lock = allocate_lock()


class Terms(NamedTuple):
    stems: list[str]  # in order, so that neighbours form phrases
    joined: list[str]  # identifiers and paths, whole
    prefixes: list[str]


def analyse(text: str) -> Terms:
    words, joined, prefixes = map(str.split, spaced(text))
    return Terms(stems=words, joined=joined, prefixes=prefixes)


def englishness(text: str) -> int:
    """Above 0 for English, below 0 for Spanish or another script, and 0 when its commonest words do not tell."""
    words = letters_only(text[:_LANGUAGE_SAMPLE])
    return sum(word in ENGLISH for word in words) - sum(word in SPANISH or not word.isascii() for word in words)


def spaced(text: str) -> list[str]:
    """The three kinds of term, each as one string, which is how the index takes them."""
    columns = zip(("", "", ""), *map(_chunk, text.split()), strict=True)
    words, joined, prefixes = (" ".join(column).split() for column in columns)
    found = stems_of(words + joined)
    return [" ".join(found[: len(words)]), " ".join(found[len(words) :]), " ".join(prefixes)]


@lru_cache(maxsize=32_768)
def _chunk(chunk: str) -> tuple[str, str, str]:
    chunk = unaccented(chunk).translate(_STROKES_AND_LIGATURES).strip(_PUNCTUATION)
    others: list[str] = []
    joined: list[str] = []
    prefixes: list[str] = []
    if chunk.isascii() and chunk.isalpha() and (chunk.islower() or chunk.istitle()):
        words = [chunk.lower()]
    else:
        if max(chunk, default="") >= "\u0590":
            others, prefixes, chunk = _other_scripts(chunk)
        words, joined = _code(chunk)
    # An acronym may be spelled like a stop word: IT, US, ES.
    words = [word for word in words if word not in STOP_WORDS or (len(chunk) == 2 and chunk.isupper())]
    prefixes += [word[:4] + "_" for word in words if len(word) >= 4 and word.isalpha()]
    return " ".join(words + others), " ".join(joined), " ".join(prefixes)


def _code(chunk: str) -> tuple[list[str], list[str]]:
    if "+" in chunk or "#" in chunk:
        chunk = re.sub(r"(?i)\b([cfg])(\+\+|#)", lambda match: match[1].lower() + _SPELLED[match[2]], chunk)
    words, joined = [], []
    for name in re.findall(r"\w+(?:[-./\\]\w+)*", chunk):
        runs = re.findall(r"[^\W_]+", name)
        for run in runs:
            if run.isascii():
                pieces = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", run)
            else:
                pieces = [run]
            words += [piece.casefold() for piece in pieces]
            if len(pieces) > 1:
                joined.append(run.lower())
        if len(runs) > 1:
            separator = "_" if name[0].isdigit() else ""  # 1.23 is not 12.3
            joined.append(separator.join(runs).casefold())
    return words, joined


def _other_scripts(chunk: str) -> tuple[list[str], list[str], str]:
    """The terms and prefixes of the scripts that a regular expression cannot split, and the rest of the chunk."""
    found: list[str] = []
    prefixes: list[str] = []
    rest = []
    for script, group in groupby(_letters(chunk), key=_script):
        run = list(group)
        word = "".join(run)
        if script == "other" or (script == "spaced" and word.isalpha()):
            rest.append(word)
            continue
        rest.append(" ")
        if script == "spaced":
            found.append(word.casefold())
        else:
            found += [first + second for first, second in pairwise(run)] or run
        if script == "ideographs":  # one alone is a word
            prefixes += [f"{letter}_" for letter in run]
    return found, prefixes, "".join(rest).strip()


def _letters(chunk: str) -> list[str]:
    """Each with its combining marks, apart from the vowels that writers may leave out."""
    letters: list[str] = []
    for character in re.sub(_OPTIONAL_VOWELS, "", chunk.translate(_ALEFS)):
        is_mark = unicodedata.category(character).startswith("M")
        if is_mark and letters and letters[-1][0].isalpha() and len(letters[-1]) < _LONGEST_LETTER:
            letters[-1] += character
        else:
            letters.append(character)
    return letters


def _script(letter: str) -> str:
    first = letter[0]
    if not first.isalpha() or first < "\u0590":
        return "other"
    if "\u2e80" <= first <= "\ud7af" or first >= "\U00020000":
        return "ideographs"
    if any(low <= first <= high for low, high in _SOUTHEAST_ASIAN):
        return "unspaced"
    return "spaced"


def stems_of(words: Iterable[str]) -> list[str]:
    """For words in lower case. Asking for many at once is much faster than one at a time."""
    words = list(words)
    found = {word: _known_stems.get(word) for word in words}
    if new := [word for word, stem in found.items() if stem is None]:
        if len(_known_stems) > _MOST_STEMS_KEPT:
            _known_stems.clear()
        english = _porter([word for word in new if word.isascii() and word.isalpha()])
        for word in new:
            found[word] = _known_stems[word] = _without_spanish_ending(english[word]) if word in english else word
    return [found[word] or word for word in words]


def _porter(words: list[str]) -> dict[str, str]:
    """The words are indexed, their terms are read back, and the index is emptied again."""
    if not words:
        return {}
    with _lock:
        db = _scratch_index()
        db.execute("INSERT INTO words VALUES (?)", [" ".join(words)])
        found = {words[place]: stem for place, stem in db.execute("SELECT offset, term FROM stems")}
        db.rollback()
    return found | _PORTER_MISSES


@cache
def _scratch_index() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute("CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'porter ascii', content = '')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
    atexit.register(db.close)
    return db


def _without_spanish_ending(word: str) -> str:
    """Porter has taken the plural's s, and a final e."""
    for size in range(min(_LONGEST_ENDING, len(word) - _SHORTEST_STEM), 1, -1):
        if word[-size:] in _SPANISH_ENDINGS:
            word = word[:-size]
            break
    return word[:_SHORTEST_STEM] + word[_SHORTEST_STEM:].rstrip("aeioy")
