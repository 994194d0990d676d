"""A project's threads as people and the model see them."""

from engram_hooks.briefing import handoff, review
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.store import next_steps, sessions, threads
from engram_hooks.store.database import Database
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.sessions import Session
from engram_hooks.store.threads import State, StoredThread
from engram_hooks.values import Value

_MOST_UNENDED = 20


class NextStep(Value):
    """One step of a thread."""

    number: int  # the 2 of `#12.2`; never reused
    text: str
    state: str  # open, set aside, done or moved
    reason: str  # why it is not open


class Thread(Value):
    """One piece of work."""

    id: int  # the `#id` of its newest handoff
    title: str
    branch: str
    state: str  # open, set aside or done
    reason: str  # why it is not open, or what keeps it open besides steps
    steps: list[NextStep]
    active_at: float
    session_id: str
    scripted: bool
    running: bool  # its session's host is still running, and no API error has stopped it


def described(db: Database, stored: StoredThread, found: Handoff) -> Thread:
    steps = next_steps.of_threads(db, [stored.id])
    state, reason = status(db, stored)
    session = found.session
    return Thread(
        id=stored.memory_id,
        title=_title(db, stored, found, [step for step in steps if step.state == State.OPEN]),
        branch=stored.branch,
        state=str(state),
        reason=reason,
        steps=[NextStep(number=step.number, text=step.text, state=step.state, reason=step.reason) for step in steps],
        active_at=session.active_at,
        session_id=session.id,
        scripted=not session.attended,
        running=handoff.is_running(session),
    )


def status(db: Database, stored: StoredThread) -> tuple[str, str]:
    """Its state as of today, and the reason."""
    if stored.state != State.OPEN:
        return stored.state, stored.reason
    if stored.touched_at < review.oldest_in_view(db):
        return State.ASIDE, f"untouched for {db.config.note_days} days"
    return State.OPEN, stored.loose_end


def _title(db: Database, stored: StoredThread, found: Handoff, open_steps: list[StoredStep]) -> str:
    """It names what is unfinished, which is not always what the handoff's own title names."""
    lead, has_own_title = found.parts[0], bool(found.record.title or found.record.first)
    if lead.kind == "summary" and open_steps:
        return handoff.goal_when_listed(db, open_steps[0], lead) or lead.title
    if lead.kind == "summary" and stored.loose_end and has_own_title:  # new work followed a finished summary
        return found.parts[-1].title
    if lead.kind == "automatic" and not has_own_title:  # it was only told to "continue"
        for earlier in threads.joined_to(db, stored):
            if theirs := handoff.of_thread(db, earlier):
                return _title(db, earlier, theirs, open_steps=[])
    return handoff.title(found)


def loaded(db: Database, stored: list[StoredThread]) -> list[tuple[Thread, Handoff]]:
    pairs = ((thread, handoff.of_thread(db, thread)) for thread in stored)
    return [(described(db, thread, found), found) for thread, found in pairs if found]


def open_steps(thread: Thread) -> list[NextStep]:
    return [step for step in thread.steps if step.state == State.OPEN]


def running_elsewhere(db: Database, project_id: int, reader: Session | None) -> list[Session]:
    """After `/clear`, the reader's own process has had another session."""
    others = sessions.unended(db, project_id, _MOST_UNENDED)
    if reader:
        others = [other for other in others if other.id != reader.id and other.process != reader.process]
    return list(filter(handoff.is_running, others))
