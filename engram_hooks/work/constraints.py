"""What a summary's Instructions ask of one task. They go with the task, and are no rules."""

from typing import NamedTuple

from engram_hooks.protocol import lists
from engram_hooks.store import carried, memories, open_lists, sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session

_SECTION = "Instructions"
_MOST_TASKS = 3


class Constraints(NamedTuple):
    summary: Memory
    items: list[str]


def of(db: Database, summary: Memory) -> list[str]:
    return lists.items(carried.whole(db, summary, [_SECTION]).get(_SECTION, ""))


def at_hand(db: Database, session: Session) -> list[Constraints]:
    """Of the session's own summaries. Until it has one, nobody has said which work it is on, so of the newest few."""
    ids = _of_session(db, session) or _newest_open(db, session) or _of_the_last_session(db, session)
    summaries = (memories.get(db, id) for id in ids)
    return [Constraints(summary=summary, items=items) for summary in summaries if (items := of(db, summary))]


def _of_session(db: Database, session: Session) -> list[int]:
    found = step_lists.open_of_session(db, session.id)[-_MOST_TASKS:]
    if last := step_lists.last_of_session(db, session.id):
        found.append(last)
    return list(dict.fromkeys(each.memory_id for each in found))


def _newest_open(db: Database, session: Session) -> list[int]:
    found = open_lists.foremost(db, session.project_id, session.branch, since=0, most=_MOST_TASKS)
    return [each.memory_id for each in found if each.attended]


def _of_the_last_session(db: Database, session: Session) -> list[int]:
    """Only a summary that left no steps. One with steps is not open, so its work was closed."""
    latest = sessions.latest(db, session.project_id, Importance.WORK, attended=True, limit=2)
    last = next((other for other in latest if other.id != session.id), None)
    listed = step_lists.last_of_session(db, last.id) if last else None
    return [listed.memory_id] if listed and not listed.steps else []
