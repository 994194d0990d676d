"""What each summary says is left to do, and what it carries over from the summaries that it continues.

A summary has one list, which no later summary changes. The summary carries over each section that it does not give,
and the plan. Those are looked up when they are read, so that correcting or erasing a summary reaches all that follow.
Only a title and steps are copied, and `erase_copies` takes those back.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from engram_hooks.store import closings, memories, sessions
from engram_hooks.store.closings import STILL_CONTINUES
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.text import sections, summary_format
from engram_hooks.text.sections import Sections

_FROM = "FROM memories JOIN step_lists ON step_lists.memory_id = memories.id"
_LIVE_SUMMARY = "kind = 'summary' AND deleted_at IS NULL"
_NEWEST_OPEN = """
    SELECT memory_id, step_lists.branch, attended, open_at AS touched_at
    FROM step_lists INDEXED BY open_lists
    CROSS JOIN memories ON memories.id = memory_id CROSS JOIN sessions ON sessions.id = session_id
    WHERE step_lists.project_id = ? AND open_at >= ? AND {condition} ORDER BY open_at DESC LIMIT ?
"""

PLAN = "Plan"
_CARRIED = (*sections.SUMMARY, PLAN)

_OF_A_SECTION = "json_extract(sections, ?2)"
_OF_THE_PLAN = "plan"
# On each way back from summary ?1, the first that has some text. A way ends at a record or a deleted summary, which the
# inner query does not find.
_NEAREST = f"""
    WITH RECURSIVE earlier (id, text) AS (
        SELECT ?1, ''
        UNION
        SELECT closings.memory_id, (
            SELECT coalesce({{text}}, '') FROM memories JOIN step_lists ON step_lists.memory_id = memories.id
            WHERE memories.id = closings.memory_id AND deleted_at IS NULL
        )
        FROM earlier JOIN closings ON cause_id = earlier.id WHERE earlier.text = '' AND {STILL_CONTINUES}
    )
    SELECT text FROM earlier WHERE text != '' ORDER BY id
"""
_LATER = """
    WITH RECURSIVE later (id) AS (
        SELECT ?1 UNION SELECT cause_id FROM later JOIN closings ON memory_id = later.id WHERE state = 'continued'
    )
    SELECT id FROM later WHERE id != ?1
"""


class StepList(NamedTuple):
    memory_id: int  # the summary
    at: float  # when it was listed. A correction leaves that as it is
    branch: str
    steps: dict[int, str] | None  # by number. None if the summary does not say what is left
    plan: str = ""  # that its session had made since its last summary


def from_text(db: Database, summary: Memory) -> StepList:
    """For a summary that has come without its list."""
    session, text = sessions.find(db, summary.session_id or ""), json.loads(summary.sections).get("Next Steps")
    steps = dict(enumerate(summary_format.steps(text), start=1)) if text else None
    return StepList(memory_id=summary.id, at=summary.updated_at, branch=session.branch if session else "", steps=steps)


def put(db: Database, listed: StepList) -> None:
    steps = None
    if listed.steps is not None:
        steps = json.dumps({number: db.clean(text) for number, text in listed.steps.items()}, ensure_ascii=False)
    row = listed.memory_id, round(listed.at, 6), db.clean(listed.branch), steps, db.clean(listed.plan)
    sql = "INSERT OR REPLACE INTO step_lists SELECT id, ?2, ?3, ?4, ?5, project_id, NULL FROM memories WHERE id = ?1"
    db.run(sql, *row)
    closings.update_open_lists(db, [listed.memory_id])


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
    closings.update_open_lists(db, [memory_id])


def drop_plans_from(db: Database, record: Memory) -> None:
    """Those that its own session's summaries have kept, and the summaries that continue it."""
    own = "SELECT id FROM memories WHERE session_id = ? AND kind = 'summary'"
    later = "SELECT cause_id FROM closings WHERE closings.memory_id = ? AND state = 'continued'"
    db.run(f"UPDATE step_lists SET plan = '' WHERE memory_id IN ({own} UNION {later})", record.session_id, record.id)


def restate(db: Database, memory_id: int) -> None:
    """Its own session has brought it up to date, so it covers what that session has done until now."""
    db.run("UPDATE step_lists SET at = ? WHERE memory_id = ?", now(), memory_id)
    closings.update_open_lists(db, [memory_id])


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


class OpenList(NamedTuple):
    """Just enough of a list with an open step to choose among them."""

    memory_id: int
    branch: str
    attended: bool
    touched_at: float


def _select_open(
    db: Database, project_id: int, since: float, most: int, condition: str, *more: object
) -> list[OpenList]:
    return [
        OpenList(**row) for row in db.rows(_NEWEST_OPEN.format(condition=condition), project_id, since, *more, most)
    ]


def every_open(db: Database, project_id: int) -> list[OpenList]:
    return _select_open(db, project_id, 0, -1, "1")


def foremost_open(db: Database, project_id: int, branch: str, since: float, most: int) -> list[OpenList]:
    """Of those touched since then: the person's before a script's, this branch's before others, and newest first."""
    found = _select_open(db, project_id, since, most, "step_lists.branch = ? AND attended", branch)
    found += _select_open(db, project_id, since, most - len(found), "step_lists.branch != ? AND attended", branch)
    return found + _select_open(db, project_id, since, most - len(found), "NOT attended")


def count_open(db: Database, project_id: int, since: float = 0) -> int:
    return db.number("SELECT count(*) FROM step_lists WHERE project_id = ? AND open_at >= ?", project_id, since)


def is_open(db: Database, summary_id: int) -> bool:
    return bool(db.number("SELECT open_at NOTNULL FROM step_lists WHERE memory_id = ?", summary_id))


def carried_over(db: Database, summary: Memory, names: Iterable[str] = _CARRIED) -> Sections:
    """Those of these sections that the summary's own text lacks. Its own plan counts, since its text never has that."""
    own, found = json.loads(summary.sections), {}
    for name in names:
        if name == PLAN:
            texts = _plans(db, summary.id)
        elif own.get(name):
            continue
        else:
            texts = [text for (text,) in db.run(_NEAREST.format(text=_OF_A_SECTION), summary.id, f'$."{name}"')]
        if texts:
            found[name] = "\n".join(dict.fromkeys(texts))
    return found


def _plans(db: Database, summary_id: int) -> list[str]:
    own = [plan for (plan,) in db.run("SELECT plan FROM step_lists WHERE memory_id = ? AND plan != ''", summary_id)]
    return own or [text for (text,) in db.run(_NEAREST.format(text=_OF_THE_PLAN), summary_id)]


def all_sections(db: Database, summary: Memory, names: Iterable[str] = _CARRIED) -> Sections:
    """Its own sections, and those of these that carry over."""
    own: Sections = json.loads(summary.sections)
    return own | carried_over(db, summary, names)


def missing_sections(db: Database, summary: Memory) -> tuple[str, ...]:
    """The sections that keep it from being complete."""
    return summary_format.missing(all_sections(db, summary, sections.REQUIRED))


def erase_copies(db: Database, erased: Memory) -> None:
    """Before a summary or a record is erased: its title and its steps, where later summaries have only copied them."""
    listed = of_summary(db, erased.id)
    copied = set((listed.steps or {}).values()) if listed else set()
    for later in memories.with_ids(db, [id for (id,) in db.run(_LATER, erased.id)]).values():
        own, theirs = json.loads(later.sections), of_summary(db, later.id)
        if not own.get("Goal") and later.title == erased.title:
            memories.replace_title(db, later, summary_format.title(own))
        if theirs and theirs.steps and not own.get("Next Steps"):
            correct(db, later.id, [text for text in theirs.steps.values() if text not in copied])
