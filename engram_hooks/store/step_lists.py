"""What each summary says is left to do. A summary has one list, which no later summary changes."""

import json
from typing import NamedTuple

from engram_hooks.protocol import lists
from engram_hooks.store import open_lists, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory

_FROM = "FROM memories JOIN step_lists ON step_lists.memory_id = memories.id"
_LIVE_SUMMARY = "kind = 'summary' AND deleted_at IS NULL"


class StepList(NamedTuple):
    memory_id: int  # the summary
    at: float  # when it was listed. A correction leaves that as it is
    branch: str
    steps: dict[int, str] | None  # by number. None if the summary does not say what is left
    plan: str = ""  # that its session had made since its last summary


def from_text(db: Database, summary: Memory) -> StepList:
    """For a summary that has come without its list."""
    session, text = sessions.find(db, summary.session_id or ""), json.loads(summary.sections).get("Next Steps")
    steps = dict(enumerate(lists.steps(text), start=1)) if text else None
    return StepList(memory_id=summary.id, at=summary.updated_at, branch=session.branch if session else "", steps=steps)


def put(db: Database, listed: StepList) -> None:
    steps = None
    if listed.steps is not None:
        steps = json.dumps({number: db.clean(text) for number, text in listed.steps.items()}, ensure_ascii=False)
    row = listed.memory_id, round(listed.at, 6), db.clean(listed.branch), steps, db.clean(listed.plan)
    sql = "INSERT OR REPLACE INTO step_lists SELECT id, ?2, ?3, ?4, ?5, project_id, NULL FROM memories WHERE id = ?1"
    db.run(sql, *row)
    open_lists.review(db, [listed.memory_id])


def correct(db: Database, memory_id: int, texts: list[str]) -> None:
    """A step that is still there keeps its number. The others take the lowest numbers that are free."""
    listed = of_summary(db, memory_id)
    if listed is None:
        return
    steps = {number: text for number, text in (listed.steps or {}).items() if text in texts}
    free = (number for number in range(1, len(texts) + 1) if number not in steps)
    steps |= dict(zip(free, [text for text in texts if text not in steps.values()], strict=False))
    put(db, listed._replace(steps=dict(sorted(steps.items()))))
    sql = "DELETE FROM closings WHERE memory_id = ? AND step != '' AND step NOT IN (SELECT value FROM json_each(?))"
    db.run(sql, memory_id, json.dumps(texts))
    open_lists.review(db, [memory_id])


def drop_plans_from(db: Database, record: Memory) -> None:
    """Those that its own session's summaries have kept, and the summaries that continue it."""
    own = "SELECT id FROM memories WHERE session_id = ? AND kind = 'summary'"
    later = "SELECT cause_id FROM closings WHERE closings.memory_id = ? AND state = 'continued'"
    db.run(f"UPDATE step_lists SET plan = '' WHERE memory_id IN ({own} UNION {later})", record.session_id, record.id)


def restate(db: Database, memory_id: int) -> None:
    """Its own session has brought it up to date, so it covers what that session has done until now."""
    db.run("UPDATE step_lists SET at = ? WHERE memory_id = ?", now(), memory_id)
    open_lists.review(db, [memory_id])


def _select(db: Database, condition: str, *parameters: object) -> list[StepList]:
    """Oldest first."""
    columns = "memory_id, at, branch, steps, plan"
    rows = db.rows(f"SELECT {columns} {_FROM} WHERE {condition} ORDER BY step_lists.at, memory_id", *parameters)
    for row in rows:
        if row["steps"] is not None:
            row["steps"] = {int(number): text for number, text in json.loads(row["steps"]).items()}
    return [StepList(**row) for row in rows]


def of_summary(db: Database, memory_id: int) -> StepList | None:
    """Even of a deleted one."""
    return next(iter(_select(db, "memories.id = ?", memory_id)), None)


def of_session(db: Database, session_id: str) -> list[StepList]:
    return _select(db, f"session_id = ? AND {_LIVE_SUMMARY}", session_id)


def last_of_session(db: Database, session_id: str) -> StepList | None:
    return next(reversed(of_session(db, session_id)), None)


def summarised_at(db: Database, session_id: str) -> float:
    """When the session last said what is left, which covers all that it had done. 0 if it never has."""
    sql = f"SELECT max(at) {_FROM} WHERE session_id = ? AND {_LIVE_SUMMARY} AND steps NOTNULL"
    return db.run(sql, session_id).fetchone()[0] or 0.0


def open_of_session(db: Database, session_id: str) -> list[StepList]:
    return _select(db, f"session_id = ? AND {_LIVE_SUMMARY} AND open_at NOTNULL", session_id)


def replaced_in(db: Database, project_id: int, since: float) -> list[StepList]:
    """Those with steps that a summary has continued since then."""
    continued = "SELECT 1 FROM closings WHERE memory_id = memories.id AND state = 'continued' AND closings.at > ?"
    return _select(
        db,
        f"memories.project_id = ? AND {_LIVE_SUMMARY} AND steps != '{{}}' AND EXISTS ({continued})",
        project_id,
        since,
    )


def of_imported_sessions(db: Database, project_id: int) -> list[StepList]:
    imported = "(SELECT ending FROM sessions WHERE id = session_id) = 'imported'"
    return _select(db, f"memories.project_id = ? AND {_LIVE_SUMMARY} AND {imported}", project_id)
