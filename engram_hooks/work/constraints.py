"""What a summary's Instructions ask of one task. They go with the task, and are no rules."""

from engram_hooks.protocol import lists
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Value
from engram_hooks.work import fold, handoff
from engram_hooks.work.fold import Folded

_MOST_SUMMARIES = 8


class Constraints(Value):
    summary: Memory
    items: list[str]


def of(db: Database, session: Session, thread: Folded | None) -> Constraints | None:
    """From the session's summary, or else the newest on its thread that has any. A later one often leaves them out."""
    ids = [each.id for each in memories.of_session(db, session.id, "summary") if not each.deleted_at]
    if thread:
        ids += [each.memory_id for each in reversed(thread.lists)]
    for id in list(dict.fromkeys(ids))[:_MOST_SUMMARIES]:
        summary = memories.get(db, id)
        if items := lists.items(handoff.sections_of(db, summary).get("Instructions", "")):
            return Constraints(summary=summary, items=items)
    return None


def at_hand(db: Database, session: Session) -> Constraints | None:
    """Of the session's own work, or else of the open work that it was briefed on, or else of the last session."""
    if found := of(db, session, fold.of_session(db, session.id)):
        return found
    if briefed_on := sessions.of_memory(db, session.briefed_on):
        thread = fold.of_session(db, briefed_on.id)
        return None if _has_ended_since(thread, session.briefed_at) else of(db, briefed_on, thread)
    latest = sessions.latest(db, session.project_id, Importance.WORK, attended=True, limit=2)
    last = next((other for other in latest if other.id != session.id), None)
    return of(db, last, fold.of_session(db, last.id)) if last else None


def _has_ended_since(thread: Folded, moment: float) -> bool:
    has_changed = any(at > moment for at in [thread.summarised_at, *(each.at for each in thread.closings)])
    return has_changed and not fold.open_steps(thread)
