"""Which session edited which file, and when. Whether the edit has been committed is for git to say."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engram_hooks.store.database import Database, stored_path

_COLUMNS = "memory_id, edits.root, path, at, deleted, head, fingerprint"
_IS_LIVE = "(SELECT deleted_at FROM memories WHERE id = memory_id) IS NULL"
_ROOTS = """
    WITH RECURSIVE found (root) AS (
        SELECT min(root) FROM edits WHERE project_id = ?1
        UNION ALL
        SELECT (SELECT min(root) FROM edits WHERE project_id = ?1 AND root > found.root) FROM found WHERE root NOTNULL
    )
    SELECT root FROM found WHERE root NOTNULL
"""


class Edit(NamedTuple):
    memory_id: int  # the session's record
    root: str  # the work tree that holds the file, or the session's folder outside git
    path: str  # from there
    at: float
    deleted: bool = False
    head: str = ""  # a commit from before the edit, if one is known
    fingerprint: str = ""  # of the file as the session left it, if a hook of that session saw it


def add(db: Database, project_id: int, new: Iterable[Edit]) -> None:
    """An edit that is already here can only gain its fingerprint."""
    sql = (
        "INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (memory_id, at, root, path) "
        "DO UPDATE SET fingerprint = excluded.fingerprint WHERE fingerprint = ''"
    )
    for edit in new:
        where = stored_path(edit.root), db.clean(edit.path)
        db.run(sql, edit.memory_id, project_id, *where, round(edit.at, 6), edit.deleted, edit.head, edit.fingerprint)


def remove_between(db: Database, memory_id: int, began: float, ended: float) -> None:
    db.run("DELETE FROM edits WHERE memory_id = ? AND at >= ? AND at < ?", memory_id, began, ended)


def _select(db: Database, clause: str, *parameters: object) -> Iterator[Edit]:
    for row in db.run(f"SELECT {_COLUMNS} FROM edits {clause}", *parameters):
        fields = dict(row)
        fields["root"], fields["deleted"] = os.fsdecode(row["root"]), bool(row["deleted"])
        yield Edit(**fields)


def of_record(db: Database, memory_id: int, limit: int = -1) -> list[Edit]:
    """Newest first."""
    return list(_select(db, "WHERE memory_id = ? ORDER BY at DESC LIMIT ?", memory_id, limit))


def roots(db: Database, project_id: int) -> list[str]:
    """The query steps from one root to the next in the index, since there are few roots and many edits."""
    return [os.fsdecode(row[0]) for row in db.run(_ROOTS, project_id)]


def last_of(db: Database, project_id: int, root: str, paths: Iterable[str], before: float) -> list[Edit]:
    """For each of these paths that a session had edited by then, the last edit."""
    last = (
        f"SELECT rowid FROM edits WHERE project_id = ? AND root = ? AND path = value AND at < ? AND {_IS_LIVE} "
        "ORDER BY at DESC LIMIT 1"
    )
    clause = f"WHERE rowid IN (SELECT ({last}) FROM json_each(?))"
    return list(_select(db, clause, project_id, stored_path(root), before, json.dumps(list(paths))))


def any_since(db: Database, project_id: int, moment: float) -> bool:
    return bool(db.number(f"SELECT 1 FROM edits WHERE project_id = ? AND at > ? AND {_IS_LIVE}", project_id, moment))


def last_of_each_session(db: Database, project_id: int, most: int) -> list[Edit]:
    """Newest first."""
    sql = f"SELECT memory_id FROM edits WHERE project_id = ? AND {_IS_LIVE} ORDER BY at DESC"
    ids: dict[int, None] = {}
    cursor = db.run(sql, project_id)
    for (id,) in cursor:
        ids[id] = None
        if len(ids) == most:
            break
    cursor.close()
    return [of_record(db, id, limit=1)[0] for id in ids]
