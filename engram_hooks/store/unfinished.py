"""An index of the threads that their facts leave unfinished, so that a start need not fold every thread.

It holds nothing of its own: queueing every handoff in `untracked.py` builds it again. Uncommitted files are not in
it, since those are found from git.
"""

import json

from engram_hooks.store.database import Database
from engram_hooks.values import Value


class Row(Value):
    key: str  # one of the thread's
    memory_id: int  # one of its handoffs
    project_id: int
    branch: str
    attended: bool
    lasts: bool  # it has steps or a plan. Otherwise it was only cut off, which later sessions let fade
    at: float


def remove(db: Database, keys: list[str]) -> None:
    db.run("DELETE FROM unfinished WHERE key IN (SELECT value FROM json_each(?))", json.dumps(keys))


def add(db: Database, row: Row) -> None:
    db.insert("unfinished", vars(row))


def newest(db: Database, project_id: int, limit: int, *, lasts: bool, branch: str | None = None) -> list[str]:
    """The keys of threads: the person's, and then those of scripts."""
    sql, parameters = "SELECT key FROM unfinished WHERE project_id = ? AND lasts = ?", [project_id, lasts]
    order = "ORDER BY attended DESC, at DESC LIMIT ?"
    if branch is None:
        return [row[0] for row in db.run(f"{sql} {order}", *parameters, limit)]
    return [row[0] for row in db.run(f"{sql} AND branch = ? {order}", *parameters, branch, limit)]


def count_lasting(db: Database, project_id: int, besides: list[str]) -> int:
    sql = "SELECT count(*) FROM unfinished WHERE project_id = ? AND lasts = 1"
    known = "SELECT count(*) FROM unfinished WHERE key IN (SELECT value FROM json_each(?)) AND +lasts"
    return db.number(sql, project_id) - db.number(known, json.dumps(besides))
