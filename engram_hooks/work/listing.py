"""Giving a summary that has just been saved its list of steps, on the right thread."""

from collections.abc import Sequence

from engram_hooks.store import memories, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session
from engram_hooks.store.step_lists import TICK, Joining, StepList
from engram_hooks.values import Value
from engram_hooks.work import fold, guesses
from engram_hooks.work.fold import Folded, Step


class Outcome(Value):
    """What the summary's author should be told."""

    replaced: Sequence[Step] = ()  # open steps that the new list does not repeat
    joined: int = 0  # the `#id` of the summary that it was guessed to continue
    likely: int = 0  # of one that it may have finished, and has left open


def add(
    db: Database, session: Session, summary: Memory, continues: Sequence[Folded] | None, earlier_files: set[str]
) -> Outcome:
    """`continues` is None if its author did not say. `earlier_files` are those behind the session's last summary."""
    new, outcome = step_lists.of_summary(summary, now(), session.branch), Outcome()
    own = _own_work(db, summary, new, earlier_files)
    told = [key for each in continues or () for key in _keys_of(each, session)]
    if continues is not None:
        for wrong in (each for each in own if each.joining == Joining.GUESSED):
            step_lists.withdraw(db, wrong)
        own = [each for each in own if each.joining != Joining.GUESSED]
    keys = told + [key for each in own for key in each.keys]
    if any(each.joining == Joining.GUESSED for each in own):
        new.joining = Joining.GUESSED
    if continues is None and not any(each.steps for each in own):
        likely = guesses.for_summary(db, summary, new)
        if likely and new.steps:
            keys += _keys_of(likely, session)
            new.joining, outcome.joined = Joining.GUESSED, fold.open_steps(likely)[0].source.memory_id
        elif likely:
            outcome.likely = fold.open_steps(likely)[0].source.memory_id
    if continues is None and not keys:
        keys = _keys_from_the_record(db, session)
    before = fold.load(db, keys)
    new.keys = sorted(set(keys)) or new.keys
    new.at = max([new.at, *(at + TICK for at in fold.times(before))])
    step_lists.add(db, new)
    if new.steps is not None:
        replaced = (step for step in fold.open_steps(before) if set(step.source.keys) & set(keys))
        outcome.replaced = [step for step in replaced if step.text not in new.steps.values()]
    return outcome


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


def _own_work(db: Database, summary: Memory, new: StepList, earlier_files: set[str]) -> list[StepList]:
    """The session's earlier lists on the threads that this summary carries on."""
    earlier = step_lists.of_session(db, new.session_id)
    keys: set[str] = set()
    for each in earlier:
        if guesses.follows(db, summary, new, each, earlier_files if each is earlier[-1] else set()):
            keys.update(each.keys)
    return [each for each in earlier if keys.intersection(each.keys)]


def _keys_of(thread: Folded, session: Session) -> list[str]:
    """Those that the session's list needs in order to replace the thread's, or else to be on that thread."""
    of_records = [each.memory.uid for each in thread.members if each.session.id != session.id]
    return [key for each in thread.current for key in each.keys] or of_records


def _keys_from_the_record(db: Database, session: Session) -> list[str]:
    """A summary stays with the crashed or unsummarised work that its session took up, where no steps are at stake."""
    stored = memories.record_of(db, session.id)
    if stored is None:
        return []
    thread = fold.load(db, [stored.uid])
    if fold.open_steps(thread):
        return []
    return [each.memory.uid for each in thread.members if each.session.id != session.id]
