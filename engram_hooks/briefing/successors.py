"""Whether a session has carried on another's work, as when the person changes agent and later comes back."""

import json

from engram_hooks.briefing import handoff, open_work
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.briefing.open_work import Thread
from engram_hooks.protocol import record, summaries
from engram_hooks.store import threads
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
    """Whether another session was briefed after this session's edits, and has since saved a complete summary."""
    stored = threads.of_session(db, session.id)
    leading = handoff.of_thread(db, stored) if stored else None
    if leading is None or leading.session.id == session.id:
        return False
    summary = leading.parts[0]
    if summary.kind != "summary" or summaries.missing(json.loads(summary.sections)):
        return False
    worked_at = record.load(json.loads(session.record)).worked_at
    return summary.updated_at > session.active_at and leading.session.briefed_at >= worked_at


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
