"""Turning text into index terms, the same way for memories and for queries.

A word gives its stem, and its first four letters as a weaker term that bridges what the stemmer
misses, English and Spanish cognates included. Code gives its parts and also itself, joined up.
Scripts that are written without spaces give overlapping pairs of characters. Any change here or in
`stems.py` or `stop_words.py` must raise the index's `VERSION`, which rebuilds it.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from engram_hooks.protocol import stems
from engram_hooks.protocol.stop_words import ENGLISH, SPANISH, STOP_WORDS
from engram_hooks.protocol.text import letters_only, unaccented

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
    found = stems.of(words + joined)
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
