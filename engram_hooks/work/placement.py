"""Giving a summary that has just been saved its list of steps, on the right thread."""

from collections.abc import Sequence

from engram_hooks.store import memories, step_lists
from engram_hooks.store.database import Database, new_uid, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session
from engram_hooks.store.step_lists import TICK, Joining, StepList
from engram_hooks.values import Value
from engram_hooks.work import fold, guesses
from engram_hooks.work.fold import Folded, Step


class Placed(Value):
    """What the summary's author should be told."""

    replaced: Sequence[Step] = ()  # open steps that the new list does not repeat
    joined: int = 0  # the `#id` of the summary that it was guessed to continue
    likely: int = 0  # of one that it may have finished, and has left open


def add(
    db: Database, session: Session, summary: Memory, continues: Sequence[Folded] | None, earlier_files: set[str]
) -> Placed:
    """`continues` is None if its author did not say. `earlier_files` are those behind the session's last summary."""
    new, outcome = step_lists.of_summary(summary, now(), session.branch), Placed()
    own = _own_work(db, summary, new, earlier_files if continues is None else set())
    if continues is not None:
        for wrong in (each for each in own if each.joining == Joining.GUESSED):
            step_lists.withdraw(db, wrong)
        own = [each for each in own if each.joining != Joining.GUESSED]
    keys = [key for each in own for key in each.keys]
    keys += [key for thread in continues or () for key in _keys_of(thread, summary, new)]
    if any(each.joining == Joining.GUESSED for each in own):
        new.joining = Joining.GUESSED
    if continues is None and not any(each.steps for each in own):
        keys += _guessed_keys(db, summary, new, outcome)
    before = fold.load(db, keys)
    new.keys = sorted(set(keys)) or new.keys
    new.at = max([new.at, *(at + TICK for at in fold.times(before))])
    _number_after_its_other_work(db, new)
    step_lists.add(db, new)
    if new.steps is not None:
        replaced = (step for step in fold.open_steps(before) if set(step.source.keys) & set(keys))
        outcome.replaced = [step for step in replaced if step.text not in new.steps.values()]
    return outcome


def _guessed_keys(db: Database, summary: Memory, new: StepList, outcome: Placed) -> list[str]:
    if likely := guesses.for_summary(db, summary, new):
        id = fold.open_steps(likely)[0].source.memory_id
        if new.steps:
            new.joining, outcome.joined = Joining.GUESSED, id
            return _keys_of(likely, summary, new)
        outcome.likely = id
    stored = memories.record_of(db, new.session_id)
    member = fold.member_of(db, stored) if stored else None
    return guesses.for_summary_from_its_record(db, member, new.goal) if member else []


def _number_after_its_other_work(db: Database, new: StepList) -> None:
    """Two pieces of one session's work share its summary's id, so they must not share numbers too."""
    other_keys = {key for each in step_lists.of_session(db, new.session_id) for key in each.keys} - set(new.keys)
    others = fold.steps_in_force(fold.load(db, other_keys))
    last = max((step.number for step in others if step.source.memory_id == new.memory_id), default=0)
    if new.steps:
        new.steps = {last + number: text for number, text in new.steps.items()}


def files_of_earlier_summary(db: Database, session: Session) -> set[str]:
    """To be asked before the new summary takes its place."""
    for latest in step_lists.of_session(db, session.id)[-1:]:
        return guesses.files_behind(db, memories.get(db, latest.memory_id), until=latest.at)
    return set()


def restate(db: Database, session: Session, summary: Memory) -> None:
    """The session has brought its summary up to date by correcting it, which keeps it on its thread."""
    new = step_lists.of_summary(summary, now(), session.branch)
    for latest in step_lists.of_session(db, session.id)[-1:]:
        new.keys, new.joining = latest.keys, latest.joining
    step_lists.add(db, new)


def retitle(db: Database, summary: Memory, old_title: str) -> None:
    """The same steps under the corrected goal, in the old list's place in time."""
    for latest in step_lists.of_session(db, summary.session_id or "")[-1:]:
        if latest.goal == old_title != summary.title:
            latest.uid, latest.at, latest.goal = new_uid(), latest.at + TICK, summary.title
            step_lists.add(db, latest)


def _own_work(db: Database, summary: Memory, new: StepList, earlier_files: set[str]) -> list[StepList]:
    """The session's earlier lists on the threads with which this summary shares a goal, a step or a file."""
    earlier = step_lists.of_session(db, new.session_id)
    keys = {key for each in earlier if guesses.follows(summary, new, each) for key in each.keys}
    if earlier and guesses.shares_files(db, summary, earlier_files, since=earlier[-1].at):
        keys.update(earlier[-1].keys)
    return [each for each in earlier if keys.intersection(each.keys)]


def _keys_of(thread: Folded, summary: Memory, new: StepList) -> list[str]:
    """Those that the list needs in order to replace the thread's, or else to be on that thread.

    Where one id holds several pieces of work, it replaces only those that it is about, if it is about any.
    """
    current = [each for each in thread.current if guesses.follows(summary, new, each)] or thread.current
    of_records = [each.memory.uid for each in thread.members if each.session.id != new.session_id]
    return [key for each in current for key in each.keys] or of_records
