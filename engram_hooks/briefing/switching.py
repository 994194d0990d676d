"""When the person switches to a session that was already briefed: which other session's work it must be told of.

Every prompt asks, and the answer is nearly always none. So the code that reads handoffs is imported late.
"""

from engram_hooks.protocol import replies
from engram_hooks.store import sessions, takeovers
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Importance, Session

_CATCHING_UP = 0.2  # seconds


def session_to_tell_of(db: Database, session: Session, prompt: str) -> Session | None:
    host = replies.agent_followed(prompt)
    if host and host != session.host:
        return _latest_unless_told(db, session, host)
    candidates = takeovers.candidates(db, session, since=max(session.active_at, session.briefed_at))
    at_work = [other for other in candidates if _has_worked(db, other)]
    if not at_work:
        return None
    from engram_hooks.briefing import successors

    return successors.among(db, at_work, session)


def _has_worked(db: Database, session: Session) -> bool:
    """Its transcript is read first, since no hook runs in a session that is killed or runs out of quota."""
    from engram_hooks.capture import backlog

    backlog.read_if_grown(db, session, seconds=_CATCHING_UP)
    return session.importance is Importance.WORK


def _latest_unless_told(db: Database, session: Session, host: str) -> Session | None:
    """None too if a later session has taken its thread over, since its handoff would now mislead."""
    from engram_hooks.briefing import successors
    from engram_hooks.capture import backlog

    backlog.catch_up(db, session.project_id, seconds=_CATCHING_UP, besides=session.id)
    latest = sessions.last_to_work_in(db, session.project_id, host)
    if latest is None or successors.has_lost_its_thread(db, latest):
        return None
    if latest.active_at <= session.briefed_at and takeovers.was_told_of(db, session, latest):
        return None
    return latest
