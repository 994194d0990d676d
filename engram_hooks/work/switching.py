"""When the person switches to a session that was already briefed: which other session's work it must be told of.

Every prompt asks, and the answer is nearly always none. So the code that reads handoffs is imported late.
"""

from engram_hooks import hosts
from engram_hooks.protocol import replies
from engram_hooks.store import sessions, takeovers
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Importance, Session

_CATCHING_UP = 0.2  # seconds


def session_to_tell_of(db: Database, session: Session, prompt: str) -> Session | None:
    host = replies.agent_followed(prompt)
    if host in hosts.TITLES and host != session.host:
        return _latest_unless_told(db, session, host)
    candidates = takeovers.candidates(db, session, since=max(session.active_at, session.briefed_at))
    at_work = [other for other in candidates if _has_worked(db, other)]
    if not at_work:
        return None
    on_its_thread = _last_work_on_the_thread(db, session)
    return next((other for other in at_work if other.id in on_its_thread), None)


def _has_worked(db: Database, session: Session) -> bool:
    """Its transcript is read first, since no hook runs in a session that is killed or runs out of quota."""
    from engram_hooks.capture import backlog

    backlog.read_if_grown(db, session, seconds=_CATCHING_UP)
    return session.importance is Importance.WORK


def _last_work_on_the_thread(db: Database, session: Session) -> dict[str, float]:
    """For each session on this one's thread, the time of its last edit, commit or summary."""
    from engram_hooks.work import facts, fold

    facts.bring_up_to_date(db, session.project_id, _CATCHING_UP)
    thread = fold.of_session(db, session.id)
    times = {each.session.id: each.record.worked_at for each in thread.members}
    for each in thread.lists:
        times[each.session_id] = max(each.at, times.get(each.session_id, 0))
    return times


def _latest_unless_told(db: Database, session: Session, host: str) -> Session | None:
    """None too if a later session has taken its thread over, since its handoff would now mislead."""
    from engram_hooks.capture import backlog

    backlog.catch_up(db, session.project_id, seconds=_CATCHING_UP, besides=session.id)
    latest = sessions.last_to_work_in(db, session.project_id, host)
    if latest is None:
        return None
    times = _last_work_on_the_thread(db, latest)
    if any(at > times.get(latest.id, 0) for at in times.values()):
        return None
    if latest.active_at <= session.briefed_at and takeovers.was_told_of(db, session, latest):
        return None
    return latest


def has_been_summarised_by_another(db: Database, session: Session) -> bool:
    """Whether another session was briefed after this session's edits, and has since listed its thread's steps."""
    from engram_hooks.work import fold

    thread = fold.of_session(db, session.id)
    worked_at = max((each.record.worked_at for each in thread.members if each.session.id == session.id), default=0)
    later = (each for each in thread.current if each.session_id != session.id and each.at > session.active_at)
    authors = (sessions.find(db, each.session_id) for each in later)
    return any(author and author.briefed_at >= worked_at for author in authors)
