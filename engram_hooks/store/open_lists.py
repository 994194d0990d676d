"""Which lists have an open step, kept as an index so that a start does not have to look at every summary.

`step_lists.open_at` is when a list with an open step was last touched, and NULL for any other list. It follows from the
closings, so whatever changes a list, a closing or the summary that caused one calls `review`.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from engram_hooks.store.database import Database

# Whether a closing holds.
COUNTS = "NOT closings.withdrawn AND (SELECT deleted_at FROM memories WHERE id = closings.cause_id) IS NULL"
_IS_OPEN = f"""coalesce((
    SELECT state FROM closings WHERE closings.memory_id = step_lists.memory_id AND step = {{step}} AND {COUNTS}
    ORDER BY closings.at DESC LIMIT 1
), 'open') = 'open'"""
_REVIEW = f"""
    UPDATE step_lists SET open_at = (
        SELECT max(step_lists.at, coalesce((SELECT max(at) FROM closings WHERE memory_id = memories.id), 0))
        FROM memories WHERE id = step_lists.memory_id AND deleted_at IS NULL AND {_IS_OPEN.format(step="''")}
        AND EXISTS (SELECT 1 FROM json_each(steps) AS each WHERE {_IS_OPEN.format(step="each.value")})
    )
"""
_NEWEST = """
    SELECT memory_id, step_lists.branch, attended, open_at AS touched_at
    FROM step_lists INDEXED BY open_lists
    CROSS JOIN memories ON memories.id = memory_id CROSS JOIN sessions ON sessions.id = session_id
    WHERE step_lists.project_id = ? AND open_at >= ? AND {condition} ORDER BY open_at DESC LIMIT ?
"""


class OpenList(NamedTuple):
    """Just enough of a list with an open step to choose among them."""

    memory_id: int
    branch: str
    attended: bool
    touched_at: float


def review(db: Database, ids: Iterable[int]) -> None:
    db.run(f"{_REVIEW} WHERE memory_id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def review_all(db: Database) -> None:
    db.run(_REVIEW)


def changed_by(db: Database, summary_id: int) -> list[int]:
    """The work that this summary has closed or continued."""
    return [id for (id,) in db.run("SELECT memory_id FROM closings WHERE cause_id = ?", summary_id)]


def _select(db: Database, project_id: int, since: float, most: int, condition: str, *more: object) -> list[OpenList]:
    return [OpenList(**row) for row in db.rows(_NEWEST.format(condition=condition), project_id, since, *more, most)]


def every(db: Database, project_id: int) -> list[OpenList]:
    return _select(db, project_id, 0, -1, "1")


def foremost(db: Database, project_id: int, branch: str, since: float, most: int) -> list[OpenList]:
    """Of those touched since then: the person's before a script's, this branch's before others, and newest first."""
    found = _select(db, project_id, since, most, "step_lists.branch = ? AND attended", branch)
    found += _select(db, project_id, since, most - len(found), "step_lists.branch != ? AND attended", branch)
    return found + _select(db, project_id, since, most - len(found), "NOT attended")


def count(db: Database, project_id: int, since: float = 0) -> int:
    return db.number("SELECT count(*) FROM step_lists WHERE project_id = ? AND open_at >= ?", project_id, since)


def has(db: Database, summary_id: int) -> bool:
    return bool(db.number("SELECT open_at NOTNULL FROM step_lists WHERE memory_id = ?", summary_id))
