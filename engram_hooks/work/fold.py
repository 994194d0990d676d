"""A thread as its facts alone give it. `of_facts` is pure, and nothing here asks git or looks at the clock.

The newest list on a thread replaces the others whole. A plan or a cut-off turn stands until some session on the
thread does work after it.
"""

from collections.abc import Iterable

from engram_hooks.protocol import record, replies
from engram_hooks.protocol.record import Record, Stopped
from engram_hooks.store import closings, links, memories, sessions, step_lists
from engram_hooks.store.closings import Closing, State
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Session
from engram_hooks.store.step_lists import TICK, Joining, StepList
from engram_hooks.values import Value

_MOST_RECORDS = 8  # of a thread's, the newest
_NOT_THE_NEWEST = "a later summary on its branch cannot say what it continues"


class Member(Value):
    """A session whose record is on the thread."""

    session: Session
    memory: Memory
    record: Record


class Step(Value):
    number: int
    text: str
    state: str
    reason: str
    changed_at: float
    source: StepList


class Folded(Value):
    keys: list[str]
    lists: list[StepList]  # oldest first
    members: list[Member]  # newest first
    closings: list[Closing]  # oldest first
    current: list[StepList]  # the lists that nothing has replaced, newest first
    steps: list[Step]  # of those, closed ones too
    summarised_at: float
    planner: Member | None  # whose plan nobody has started
    cut_off: Member | None  # whose last turn nobody has finished


def load(db: Database, keys: Iterable[str], wanted: Iterable[int] = ()) -> Folded:
    """The thread that has these keys. `wanted` are the ids of records to take in, however old they are."""
    keys = links.connected(db, keys)
    listed, ids = step_lists.with_keys(db, keys), links.records(db, keys)
    ids = ids[:_MOST_RECORDS] + [id for id in ids[_MOST_RECORDS:] if id in wanted]
    members = list(filter(None, (member_of(db, memories.get(db, id)) for id in ids)))
    closed = closings.live(db, [*ids, *(each.memory_id for each in listed)])
    return of_facts(keys, listed, members, [*_displaced(db, listed), *closed])


def _displaced(db: Database, listed: list[StepList]) -> list[Closing]:
    """Of the summaries that cannot say what they continue, only the newest on each branch stays open."""
    older = (each for each in listed if each.joining == Joining.UNABLE and step_lists.next_unable(db, each, later=True))
    return [closings.new(each.memory_id, State.ASIDE, each.at + TICK, reason=_NOT_THE_NEWEST) for each in older]


def keys_of_session(db: Database, session_id: str) -> list[str]:
    """Of its lists, the newest first, and then of its record."""
    keys = [key for each in reversed(step_lists.of_session(db, session_id)) for key in each.keys]
    if stored := memories.record_of(db, session_id):
        keys.append(stored.uid)
    return keys


def of_session(db: Database, session_id: str) -> Folded:
    return load(db, keys_of_session(db, session_id))


def session_ids(thread: Folded) -> set[str]:
    return {each.session.id for each in thread.members} | {each.session_id for each in thread.lists}


def member_of(db: Database, memory: Memory) -> Member | None:
    session = sessions.find(db, memory.session_id or "")
    if session is None:
        return None
    return Member(session=session, memory=memory, record=record.load(memory.sections))


def of_facts(keys: list[str], listed: list[StepList], members: list[Member], closed: list[Closing]) -> Folded:
    current = not_replaced(listed)
    summarised_at = max((each.at for each in current), default=0.0)
    worked_at = max([summarised_at, *(member.record.worked_at for member in members)])

    def stands(member: Member, at: float) -> bool:
        return member.memory.standing != Outdated.PAST and at >= worked_at and at > closed_at(closed, member.memory.id)

    planners = (each for each in members if record.has_unstarted_plan(each.record))
    cut_off = (each for each in members if was_cut_off(each.record))
    return Folded(
        keys=keys,
        lists=listed,
        members=members,
        closings=closed,
        current=current,
        steps=_steps(current, closed),
        summarised_at=summarised_at,
        planner=next((each for each in planners if stands(each, planned_at(each))), None),
        cut_off=next((each for each in cut_off if stands(each, stopped_at(each))), None),
    )


def not_replaced(listed: list[StepList]) -> list[StepList]:
    current: list[StepList] = []
    taken: set[str] = set()
    for each in reversed(listed):
        if each.steps is not None:
            if taken.isdisjoint(each.keys):
                current.append(each)
            taken.update(each.keys)
    return current


def _steps(current: list[StepList], closed: list[Closing]) -> list[Step]:
    """Several lists are current only when one session has left several pieces of work. No number may repeat."""
    steps: list[Step] = []
    for source in current:
        taken = {step.number for step in steps}
        last_number = max(taken) if taken.intersection(source.steps or ()) else 0
        for number, text in (source.steps or {}).items():
            step = Step(
                number=last_number + number, text=text, state=State.OPEN, reason="", changed_at=source.at, source=source
            )
            if closing := latest_closing(closed, source.memory_id, text, since=source.at):
                step.state, step.reason, step.changed_at = closing.state, closing.reason, closing.at
            steps.append(step)
    return sorted(steps, key=lambda step: step.number)


def latest_closing(closed: list[Closing], memory_id: int, step: str = "", since: float = 0) -> Closing | None:
    found = (each for each in reversed(closed) if (each.memory_id, each.step) == (memory_id, step))
    return next((each for each in found if each.at >= since), None)


def closed_at(closed: list[Closing], memory_id: int) -> float:
    """What the handoff had left by this time is closed. 0 if nothing is."""
    closing = latest_closing(closed, memory_id)
    if closing is None or closing.state == State.OPEN:
        return 0.0
    return closing.at


def steps_in_force(thread: Folded) -> list[Step]:
    """Without those of a list that was closed as a whole."""
    return [step for step in thread.steps if step.source.at > closed_at(thread.closings, step.source.memory_id)]


def open_steps(thread: Folded) -> list[Step]:
    return [step for step in steps_in_force(thread) if step.state == State.OPEN]


def times(thread: Folded) -> list[float]:
    """Of its lists and closings. A new fact goes after all of them, though another machine's clock be ahead."""
    return [each.at for each in thread.lists] + [each.at for each in thread.closings]


def reopened_at(thread: Folded) -> float:
    return max((each.at for each in thread.closings if each.state == State.OPEN), default=0.0)


def planned_at(member: Member) -> float:
    return member.record.planned_at


def stopped_at(member: Member) -> float:
    return max(member.session.active_at, member.record.worked_at)


def was_cut_off(found: Record) -> bool:
    """Before the model has acted, only a crash cuts anything off, and only in a session that was at work."""
    if not found.stopped:
        return False
    if record.has_acted(found):
        return True
    is_called_off = found.stopped == Stopped.INTERRUPTED or replies.names_no_work(found.asked)
    return record.shows_work(found) and not is_called_off
