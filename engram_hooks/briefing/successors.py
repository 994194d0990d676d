"""Whether a session has carried on another's work, as when the person changes agent and later comes back."""

from engram_hooks.briefing import handoff, open_work
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.briefing.open_work import Thread
from engram_hooks.store import memories, threads
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session


def among(db: Database, candidates: list[Session], session: Session) -> Session | None:
    """The first that has carried on this session's thread."""
    thread = _thread_of(db, session)
    if thread is None:
        return None
    for other in candidates:
        found = handoff.load(db, other)
        if found and (other.id == thread.session_id or is_about(found, thread)):
            return other
    return None


def has_lost_its_thread(db: Database, session: Session) -> bool:
    thread = _thread_of(db, session)
    return thread is not None and thread.session_id != session.id


def has_been_summarised_by_another(db: Database, session: Session) -> bool:
    stored = threads.of_session(db, session.id)
    if stored is None:
        return False
    leading = memories.get(db, stored.memory_id, deleted=True)
    return leading.kind == "summary" and leading.session_id != session.id


def _thread_of(db: Database, session: Session) -> Thread | None:
    stored = threads.of_session(db, session.id)
    if stored is None or (leading := handoff.of_thread(db, stored)) is None:
        return None
    return open_work.described(db, stored, leading)


def is_about(found: Handoff, thread: Thread) -> bool:
    """For the handoff of a session that was told to pick the thread up. A bare "continue" leaves it no subject."""
    from engram_hooks.protocol import likeness

    subject = found.parts[0].title if found.parts[0].kind == "summary" else found.record.first
    return not subject or likeness.are_related(subject, " ".join([thread.title, *(step.text for step in thread.steps)]))
