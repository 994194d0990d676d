"""The queries behind search: by the index's terms, and by date.

Scores are only ever compared with each other, since their scale depends on the size of the store. By date, a session
counts on each day on which it had a turn or saved a summary.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from engram_hooks.store import index, memories, profiles
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.profiles import VISIBLE
from engram_hooks.text import note_format
from engram_hooks.text.periods import Period

_WEIGHTS = "0, 2.0, 1.0, 0.6"  # filters, title, body, prefixes

# Each takes the period as ?1 and ?2, and a project's id or NULL as ?3.
_LIVE = f"deleted_at IS NULL AND (?3 IS NULL OR project_id = ?3 OR scope = 'personal') AND {VISIBLE}"
_SAVED_AT = "CASE kind WHEN 'note' THEN updated_at ELSE created_at END"  # a summary tells of the day of its saving
_SAVED = f"{_LIVE} AND kind != 'automatic' AND {_SAVED_AT} >= ?1 AND {_SAVED_AT} < ?2"
# A record's own row in the index has words from all its turns.
_WHOLLY_WITHIN = "NOT EXISTS (SELECT 1 FROM turns WHERE memory_id = memories.id AND (at < ?1 OR at >= ?2))"
_TURNS = f"""
    FROM memories CROSS JOIN turns ON memory_id = memories.id
    WHERE {_LIVE} AND kind = 'automatic' AND NOT rewound AND at < ?2 AND max(at, answered_at) >= ?1
"""
_SESSIONS = f"""
    SELECT session_id, max(at) AS last FROM (
        SELECT session_id, at {_TURNS}
        UNION ALL SELECT session_id, created_at FROM memories WHERE {_SAVED} AND kind IN ('summary', 'compaction')
    ) WHERE session_id NOTNULL GROUP BY session_id ORDER BY last DESC
"""


class Match(NamedTuple):
    id: int  # a memory's, or the negative of a turn's
    score: float
    kind: str  # of the memory
    title: str  # terms, with a space at each end
    body: str

    def has(self, phrase: str) -> bool:
        return f" {phrase} " in self.body or f" {phrase} " in self.title


def within(db: Database, project_id: int | None, scope: str | None = None, type: str | None = None) -> str:
    """The filter that goes after a query's terms. No project means all of them."""
    clause = _place(project_id, scope)
    if type:
        clause += f" AND {index.type_term(type)}"
    if others := profiles.others(db):
        opened = "".join(f" NOT {index.project_term(id)}" for id in profiles.opened(db) if project_id in (None, id))
        clause += f" NOT ({_joined(map(profiles.term, others), 'OR')}{opened})"
    return clause


def without_turns(where: str) -> str:
    return f"{where} NOT {index.TURN}"


def notes_only(where: str) -> str:
    return where + "".join(f" NOT {index.type_term(kind)}" for kind in note_format.OTHER_KINDS)


def without_projects(where: str, ids: Iterable[int]) -> str:
    return where + "".join(f" NOT {index.project_term(id)}" for id in ids)


def _place(project_id: int | None, scope: str | None) -> str:
    if scope == "personal":
        return f" AND {index.PERSONAL}"
    if project_id is None:
        return f" NOT {index.PERSONAL}" if scope else ""
    own = index.project_term(project_id)
    if scope:
        return f" AND {own}"
    return f" AND ({own} OR {index.PERSONAL})"


def _joined(words: Iterable[str], operator: str) -> str:
    return "(" + f" {operator} ".join(f'"{word}"' for word in words) + ")"


def size(db: Database) -> int:
    """Roughly how many memories the store holds, without counting them."""
    return db.number("SELECT max(id) FROM memories")


def frequency(db: Database, term: str, where: str, cap: int) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM memory_index WHERE memory_index MATCH ? LIMIT ?)"
    return db.number(sql, f'"{term}"{where}', cap)


def ranked(
    db: Database, words: Iterable[str], where: str, limit: int, needed: str = "", among: list[int] | None = None
) -> list[Match]:
    """With `needed`, from `one_or_two_of`, only the rows that match that too are scored. With `among`, only those rows.

    The filter is a query of its own, since BM25 counts the rows of every term in its query, a project's too.
    The plus sign keeps SQLite from running the scored query once for each row that passes.
    """
    query = _joined(words, "OR")
    sql = (
        f"SELECT rowid AS id, -bm25(memory_index, {_WEIGHTS}) AS score FROM memory_index WHERE memory_index MATCH ?1 "
        "AND +rowid IN (SELECT rowid FROM memory_index WHERE memory_index MATCH ?2) "
        "AND (?3 IS NULL OR +rowid IN (SELECT value FROM json_each(?3))) ORDER BY score DESC, id DESC LIMIT ?4"
    )
    return _matches(db, sql, query, (needed or query) + where, None if among is None else str(among), limit)


def _matches(db: Database, sql: str, *parameters: object) -> list[Match]:
    """The query gives each row's id and score."""
    found = []
    for id, score in db.run(sql, *parameters).fetchall():
        if row := index.stored_row(db, id):  # unless another process has just removed it
            _, filters, title, body, _ = row
            kind = next((each for each in note_format.OTHER_KINDS if index.type_term(each) in filters.split()), "note")
            found.append(Match(id=id, score=score, kind=kind, title=f" {title} ", body=f" {body} "))
    return found


def one_or_two_of(rare: Sequence[str], common: Sequence[str]) -> str:
    """A query for the rows that have one rare word, or two common ones."""
    groups = [*combinations(rare, 1), *combinations(common, 2)]
    return "(" + " OR ".join(_joined(group, "AND") for group in groups) + ")"


def every(db: Database, where: str) -> str:
    """The ids of all the rows that pass the filter, with commas between them: a list would take far longer."""
    any_type = _joined(map(index.type_term, (*note_format.TYPES, *note_format.OTHER_KINDS)), "OR")
    sql = "SELECT group_concat(rowid) FROM memory_index WHERE memory_index MATCH ?"
    return db.run(sql, any_type + where).fetchone()[0] or ""


def newest_with_most(db: Database, words: Sequence[str], least: int, where: str, limit: int) -> list[Match]:
    """Memories that hold at least `least` of a few words. It scores nothing, so it is fast at any size."""
    groups = " OR ".join(_joined(group, "AND") for group in combinations(words, least))
    sql = "SELECT rowid, 0 FROM memory_index WHERE memory_index MATCH ? ORDER BY rowid DESC LIMIT ?"
    return _matches(db, sql, f"({groups}){where}", limit)


def saved_at(memory: Memory) -> float:
    return memory.updated_at if memory.kind in ("note", "automatic") else memory.created_at


def sessions_in(db: Database, period: Period, project_id: int | None) -> list[str]:
    """Newest first."""
    return [row[0] for row in db.run(_SESSIONS, period.began, period.ended, project_id)]


def rows_in(db: Database, period: Period, project_id: int | None) -> list[int]:
    """As the search index numbers them: a memory by its id, and a turn by the negative of its id."""
    sql = f"SELECT id FROM memories WHERE {_SAVED} UNION SELECT -turns.id {_TURNS}"
    sql += f" UNION SELECT memory_id {_TURNS} AND {_WHOLLY_WITHIN}"
    return [id for (id,) in db.run(sql, period.began, period.ended, project_id)]


def saved_in(db: Database, period: Period, project_id: int | None) -> list[Memory]:
    """Newest first. All kinds but the automatic records."""
    return memories.select(db, f"WHERE {_SAVED} ORDER BY {_SAVED_AT} DESC", period.began, period.ended, project_id)
