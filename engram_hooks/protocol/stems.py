"""One stem for a word's English and Spanish forms. Memories mix the two, so every word goes through both steps.

English is left to the porter stemmer that SQLite's FTS5 already has, which costs a hook no import.
FTS5 has none for Spanish, so a short table of endings follows.
"""

import atexit
import sqlite3
from _thread import allocate_lock  # importing threading would cost a hook a millisecond
from collections.abc import Iterable
from functools import cache

_SPANISH_ENDINGS = frozenset(
    """acion ion amiento imiento ament idad ando iendo aron ieron amo emo imo ado ada ido ida
    ar er ir ico ica ivo iva ismo encia ancia oso osa""".split()  # noqa: SIM905
)
_PORTER_MISSES = {"added": "add", "adding": "add", "tried": "try", "tries": "try", "embed": "embed"}
_PORTER_MISSES |= {"statuses": "statu", "aliases": "alia"}
_LONGEST_ENDING = 7
_SHORTEST_STEM = 3
_MOST_KEPT = 200_000
_known: dict[str, str] = {}
_lock = allocate_lock()


def of(words: Iterable[str]) -> list[str]:
    """For words in lower case. Asking for many at once is much faster than one at a time."""
    words = list(words)
    found = {word: _known.get(word) for word in words}
    if new := [word for word, stem in found.items() if stem is None]:
        if len(_known) > _MOST_KEPT:
            _known.clear()
        english = _porter([word for word in new if word.isascii() and word.isalpha()])
        for word in new:
            found[word] = _known[word] = _without_spanish_ending(english[word]) if word in english else word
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
