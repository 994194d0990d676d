"""Queries on the index.

Any word matches. FTS5 ranks by BM25, and the best few dozen are ranked again here for what it
cannot see: words that are neighbours in both, and the query's very text. Scores are only ever
compared with each other, because their scale depends on the size of the store.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

from engram_hooks.protocol import terms
from engram_hooks.protocol.text import fold
from engram_hooks.store import index, memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.values import Value

_POOL = 40
_MOST_TERMS = 48
_LARGE_STORE = 20_000
_WEIGHTS = "0, 2.0, 1.0, 0.6"  # filters, title, body, prefixes


class Match(Value):
    id: int
    score: float
    title: str  # terms, with a space at each end
    body: str

    def has(self, phrase: str) -> bool:
        return f" {phrase} " in self.body or f" {phrase} " in self.title


def within(project_id: int | None, scope: str | None = None, type: str | None = None) -> str:
    """The filter that goes after a query's terms. No project means all of them."""
    if scope == "personal":
        clause = f" AND {index.PERSONAL}"
    elif project_id is None:
        clause = f" NOT {index.PERSONAL}" if scope else ""
    else:
        own = index.project_term(project_id)
        clause = f" AND {own}" if scope else f" AND ({own} OR {index.PERSONAL})"
    return clause + (f" AND {index.type_term(type)}" if type else "")


def _joined(words: Iterable[str], operator: str) -> str:
    return "(" + f" {operator} ".join(f'"{word}"' for word in words) + ")"


def size(db: Database) -> int:
    """Roughly how many memories the store holds, without counting them."""
    return db.number("SELECT max(id) FROM memories")


def frequency(db: Database, term: str, where: str, cap: int) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM memory_index WHERE memory_index MATCH ? LIMIT ?)"
    return db.number(sql, f'"{term}"{where}', cap)


def ranked(db: Database, words: Iterable[str], where: str, limit: int) -> list[Match]:
    best = f"SELECT rowid AS id, -bm25(memory_index, {_WEIGHTS}) AS score FROM memory_index WHERE memory_index MATCH ?"
    sql = (
        f"SELECT best.id, score, ' ' || c1 || ' ' AS title, ' ' || c2 || ' ' AS body FROM ({best} "
        "ORDER BY score DESC, id DESC LIMIT ?) AS best JOIN memory_index_content USING (id) ORDER BY score DESC"
    )
    return [Match(**row) for row in db.rows(sql, _joined(words, "OR") + where, limit)]


def newest_with_most(db: Database, words: Sequence[str], least: int, where: str, limit: int) -> list[Match]:
    """Memories that hold at least `least` of a few words. It scores nothing, so it is fast at any size."""
    groups = " OR ".join(_joined(group, "AND") for group in combinations(words, least))
    sql = (
        "SELECT rowid AS id, 0 AS score, ' ' || title || ' ' AS title, ' ' || body || ' ' AS body "
        "FROM memory_index WHERE memory_index MATCH ? ORDER BY rowid DESC LIMIT ?"
    )
    return [Match(**row) for row in db.rows(sql, f"({groups}){where}", limit)]


def find(db: Database, query: str, where: str, limit: int) -> list[Memory]:
    asked = terms.analyse(query)
    words = list(dict.fromkeys(asked.stems + asked.joined))
    if not words:
        return []
    prefixes = list(dict.fromkeys(asked.prefixes))
    if len(words) > _MOST_TERMS:
        words, prefixes = sorted(words, key=lambda word: frequency(db, word, "", 200) or 201)[:_MOST_TERMS], []
    pool = max(_POOL, limit)
    # Prefixes match far more rows than words do, so a large store tries them only when words fall short.
    matches = ranked(db, words, where, pool) if size(db) > _LARGE_STORE else []
    if len(matches) < limit:
        matches = ranked(db, words + prefixes, where, pool)
    found = memories.with_ids(db, [match.id for match in matches])
    phrases = [f"{first} {second}" for first, second in pairwise(asked.stems[:_MOST_TERMS])]
    literal = fold(query).strip("\"'`¿? \n")

    def order(match: Match) -> tuple[bool, float, float]:
        memory = found[match.id]
        whole = sum(map(match.has, words)) / len(words)
        exact = whole == 1 and literal in fold(f"{memory.title}\n{memory.topic_key}\n{memory.content}")
        boost = 1 + 0.3 * sum(map(match.has, phrases)) / max(1, len(phrases)) + 0.3 * whole + 0.5 * exact
        boost *= 0.7 if memory.kind == "automatic" else 1  # it repeats the question; a note has the answer
        # A lone identifier or path finds itself before anything that shares its parts.
        return (
            exact and " " not in literal and memory.kind != "automatic",
            float(f"{match.score * boost:.4g}"),
            memory.updated_at,
        )

    return [found[match.id] for match in sorted((m for m in matches if m.id in found), key=order, reverse=True)[:limit]]


def resembling(
    db: Database, title: str, content: str, where: str, besides: int = 0, keyed: bool = False
) -> Memory | None:
    """The note that says most nearly the same thing, if one comes close. With `keyed`, one that has a topic key."""
    heading = set(terms.analyse(title).stems)
    body = set(terms.analyse(content).stems)
    chosen = sorted(heading, key=lambda word: (-len(word), word))[:4]
    if not chosen:
        return None

    def likeness(match: Match) -> float:
        theirs = set(match.title.split())
        titles = _overlap(heading, theirs)
        if keyed and len(heading & theirs) >= 2:  # a few words for a topic need only fall within its title
            titles = len(heading & theirs) / len(heading)
        return max(titles, _overlap(heading | body, theirs | set(match.body.split()))) if body else titles

    candidates = newest_with_most(
        db, list(map(index.title_term, chosen)), min(len(chosen), max(2, len(chosen) - 1)), where, 20
    )
    close = sorted((m for m in candidates if m.id != besides and likeness(m) >= 0.6), key=likeness, reverse=True)
    found = memories.with_ids(db, [match.id for match in close])
    notes = (found[match.id] for match in close if match.id in found)
    return next((note for note in notes if note.topic_key or not keyed), None)


def _overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
