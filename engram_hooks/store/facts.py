"""What happened in the journal's turns. Facts belong to their session's automatic record, and go with it.

A query for a hook names its kinds and has a limit, so that its cost does not grow with the session.
"""

import json
from collections.abc import Iterable, Sequence

from engram_hooks.files import Json
from engram_hooks.protocol.journal import Fact, FactKind
from engram_hooks.protocol.text import printable
from engram_hooks.store.database import Database, slots

_COLUMNS = ", ".join(Fact._fields)
CALLS_KEPT = 60
_NEVER = float("inf")


def _loaded(row: Json) -> Fact:
    row["details"] = json.loads(row["details"]) if row["details"] else None
    row["by_subagent"] = bool(row["by_subagent"])
    return Fact(**row)


def _select(db: Database, clause: str, *parameters: object) -> list[Fact]:
    return [_loaded(row) for row in db.rows(f"SELECT {_COLUMNS} FROM facts WHERE {clause}", *parameters)]


def save(db: Database, record_id: int, found: Iterable[Fact]) -> None:
    """Add each, or replace it if it has an id."""
    sql = f"INSERT OR REPLACE INTO facts (memory_id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    db.connection.executemany(sql, [(record_id, *_row(db, fact)) for fact in found])


def _row(db: Database, fact: Fact) -> tuple[object, ...]:
    details = ""
    if fact.details:
        details = json.dumps(db.clean_each(fact.details), ensure_ascii=False, separators=(",", ":"))
    texts = db.clean(fact.text), db.clean(fact.result), details
    return fact.kind, round(fact.at, 6), fact.id or None, *texts, fact.key, fact.by_subagent


def remove_old_calls(db: Database, record_id: int) -> None:
    """What was read and searched for matters only where a turn stops. The subagents' calls are counted apart."""
    calls = "SELECT id FROM facts WHERE memory_id = ? AND kind = 'call' AND by_subagent = ?"
    for by_subagent in (False, True):
        sql = f"DELETE FROM facts WHERE id IN ({calls} ORDER BY at DESC, id DESC LIMIT -1 OFFSET ?)"
        db.run(sql, record_id, by_subagent, CALLS_KEPT)


def remove_between(db: Database, record_id: int, began: float, ended: float) -> None:
    """For a rewind. The marks stay, like the keys of its turns."""
    db.run("DELETE FROM facts WHERE memory_id = ? AND at >= ? AND at < ? AND kind != 'mark'", record_id, began, ended)


def latest(
    db: Database, record_id: int, kinds: Sequence[FactKind], most: int, since: float = 0, own: bool = False
) -> list[Fact]:
    """Oldest first. With `own`, not a subagent's."""
    clause = "memory_id = ? AND kind = ? AND at > ? AND NOT (? AND by_subagent) ORDER BY at DESC, id DESC LIMIT ?"
    found = [fact for kind in kinds for fact in _select(db, clause, record_id, kind, since, own, most)]
    return sorted(found, key=lambda fact: (fact.at, fact.id))[-most:]


def between(
    db: Database, record_id: int, kind: FactKind, began: float, ended: float = _NEVER, most: int = -1
) -> list[Fact]:
    """Oldest first."""
    clause = "memory_id = ? AND kind = ? AND at >= ? AND at < ? ORDER BY at, id LIMIT ?"
    return _select(db, clause, record_id, kind, began, ended, most)


def of_record(db: Database, record_id: int) -> list[Fact]:
    return _select(db, "memory_id = ? ORDER BY at, id", record_id)


def last_at(db: Database, record_id: int, kinds: Sequence[FactKind]) -> float:
    """0 if there is none."""
    sql = "SELECT max(at) FROM facts WHERE memory_id = ? AND kind = ?"
    return max(db.run(sql, record_id, kind).fetchone()[0] or 0.0 for kind in kinds)


def count_since(db: Database, record_id: int, kinds: Sequence[FactKind], moment: float, most: int) -> int:
    found = f"SELECT 1 FROM facts WHERE memory_id = ? AND kind IN ({slots(kinds)}) AND at > ? LIMIT ?"
    return db.number(f"SELECT count(*) FROM ({found})", record_id, *kinds, moment, most)


def last(db: Database, record_id: int, kind: FactKind, with_text: bool = False, before: float = _NEVER) -> Fact | None:
    clause = "memory_id = ? AND kind = ? AND at < ? AND NOT (? AND text = '') ORDER BY at DESC, id DESC LIMIT 1"
    return next(iter(_select(db, clause, record_id, kind, before, with_text)), None)


def last_edit_of_each_path(db: Database, record_id: int, most: int) -> list[Fact]:
    """Newest first, from the latest edits."""
    found: dict[str, Fact] = {}
    for fact in reversed(latest(db, record_id, [FactKind.EDIT], most)):
        found.setdefault(fact.text, fact)
    return list(found.values())


def in_latest_records(db: Database, project_id: int, kind: FactKind, records: int) -> list[tuple[int, Fact]]:
    """Newest first, each with the id of its record."""
    ids = (
        "SELECT id FROM memories INDEXED BY records "
        "WHERE project_id = ? AND kind = 'automatic' AND deleted_at IS NULL ORDER BY updated_at DESC LIMIT ?"
    )
    sql = f"SELECT * FROM facts WHERE memory_id IN ({ids}) AND kind = ? ORDER BY at DESC LIMIT 1000"
    return [(row.pop("memory_id"), _loaded(row)) for row in db.rows(sql, project_id, records, kind)]


def edits_under(db: Database, prefix: str, since: float, besides: int) -> dict[int, list[str]]:
    """The whole paths that were edited in a folder since then, by the id of the record. Newest first.

    `prefix` is written with slashes. The records of the project `besides` are left out.
    """
    is_whole = "substr(text, 1, 1) = '/' OR substr(text, 2, 2) = ':/'"
    path = f"CASE WHEN {is_whole} THEN text ELSE replace(root, '\\', '/') || '/' || text END"
    sql = f"""
        SELECT memory_id, {path} AS path FROM projects
        CROSS JOIN memories INDEXED BY records ON project_id = projects.id
        CROSS JOIN facts ON memory_id = memories.id AND facts.kind = 'edit' AND at > ?1
        WHERE projects.id != ?2 AND memories.kind = 'automatic' AND deleted_at IS NULL AND updated_at > ?1
        AND substr(path, 1, length(?3)) = ?3 GROUP BY memory_id, path ORDER BY max(at) DESC
    """
    found: dict[int, list[str]] = {}
    for record_id, edited in db.run(sql, since, besides, printable(prefix)):
        found.setdefault(record_id, []).append(edited)
    return found


def edited_paths(db: Database, record_id: int, most: int) -> list[str]:
    sql = "SELECT DISTINCT text FROM (SELECT text FROM facts WHERE memory_id = ? AND kind = 'edit' LIMIT ?)"
    return [path for (path,) in db.run(sql, record_id, most)]


def record_with_mark(db: Database, key: str) -> int:
    """0 if no record has it."""
    return db.number("SELECT memory_id FROM facts WHERE kind = 'mark' AND key = ?", key)


def keys_of(db: Database, record_id: int) -> list[str]:
    """Of the record's marks and turns."""
    marks = "SELECT key FROM facts WHERE memory_id = ?1 AND kind = 'mark'"
    sql = f"{marks} UNION SELECT key FROM turns WHERE memory_id = ?1 AND key != ''"
    return [key for (key,) in db.run(sql, record_id)]
