"""Turning text into index terms, the same way for memories and for queries.

A word gives its stem, and its first four letters as a weaker term that bridges what the stemmer
misses, English and Spanish cognates included. Code gives its parts and also itself, joined up.
Chinese, Japanese and Korean give overlapping pairs of characters. One light stemmer serves both
languages, since memories mix them. Any change here must raise the index's `VERSION`, which rebuilds it.
"""

import re
from functools import lru_cache
from itertools import pairwise

from engram_hooks.protocol.text import unaccented
from engram_hooks.values import Value

STOP_WORDS = frozenset(
    """a about an and are as at be been but by can could did do does for from had has have how i if in into is it its
    me my no not of on or our s should so t than that the their them then there these they this those to us was we were
    what when where which who whom why will with would you your
    al como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el ella ellos en era es esa ese eso esta
    estas este esto estos fue fueron ha han la las le les lo los mas mi nos o para pero por porque que quien quienes se
    ser si son su sus te tu un una unas unos y ya""".split()  # noqa: SIM905
)
_SUFFIXES = frozenset(
    """ations ation ments ment ions ion ities ity ings ing edly ed ies ied ers er es s ly
    aciones acion iones amientos amiento imientos imiento amente mente idades idad
    ando iendo aron ieron amos emos imos ados adas idos idas ado ada ido ida ar ir""".split()  # noqa: SIM905
)
_LONGEST_SUFFIX = 8
_SPELLED = {"#": "sharp", "++": "plusplus"}
_PUNCTUATION = "\"'`*_.,;:!?¿¡()[]{}<>"


class Terms(Value):
    stems: list[str]  # in order, so that neighbours form phrases
    joined: list[str]  # identifiers and paths, whole
    prefixes: list[str]


def analyse(text: str) -> Terms:
    stems, joined, prefixes = map(str.split, spaced(text))
    return Terms(stems=stems, joined=joined, prefixes=prefixes)


def spaced(text: str) -> list[str]:
    """The three kinds of term, each as one string, which is how the index takes them."""
    return [" ".join(filter(None, column)) for column in zip(("", "", ""), *map(_chunk, text.split()), strict=True)]


def stem(word: str) -> str:
    if word[-1].isdigit():
        return word
    for size in range(min(_LONGEST_SUFFIX, len(word) - 3), 0, -1):
        if word[-size:] in _SUFFIXES and not word.endswith("ss"):
            word = word[:-size]
            break
    word = word[:3] + word[3:].rstrip("aeioy")
    if len(word) > 3 and word[-1] == word[-2] != "r":  # "stopped" has left "stopp"
        return word[:-1]
    return word


@lru_cache(maxsize=32_768)
def _chunk(chunk: str) -> tuple[str, str, str]:
    chunk = unaccented(chunk).strip(_PUNCTUATION)
    pairs: list[str] = []
    joined: list[str] = []
    if chunk.isascii() and chunk.isalpha() and (chunk.islower() or chunk.istitle()):
        words = [chunk.lower()]
    else:
        if not chunk.isascii():
            pairs, chunk = _without_ideographs(chunk)
        words, joined = _code(chunk)
    # An acronym may be spelled like a stop word: IT, US, ES.
    words = [word for word in words if word not in STOP_WORDS or (len(chunk) == 2 and chunk.isupper())]
    prefixes = [word[:4] + "_" for word in words if len(word) >= 4 and word.isalpha()]
    if pairs:
        prefixes += [pair[0] + "_" for pair in pairs] + [pairs[-1][-1] + "_"]
    return " ".join([*map(stem, words), *pairs]), " ".join(joined), " ".join(prefixes)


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
                joined.append(stem(run.lower()))
        if len(runs) > 1:
            separator = "_" if name[0].isdigit() else ""  # 1.23 is not 12.3
            joined.append(stem(separator.join(runs).casefold()))
    return words, joined


def _without_ideographs(chunk: str) -> tuple[list[str], str]:
    pairs: list[str] = []
    rest, run = [], ""
    for character in chunk + " ":
        if character.isalpha() and ("\u2e80" <= character <= "\ud7af" or character >= "\U00020000"):
            run += character
            continue
        if run:
            pairs += [first + second for first, second in pairwise(run)] or [run]
            rest.append(" ")
        rest.append(character)
        run = ""
    return pairs, "".join(rest).strip()
