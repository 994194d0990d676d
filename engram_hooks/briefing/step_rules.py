"""What a handoff's lists, and later commits, do to the steps of threads.

A step closes only when its own thread's summary reports it as done. Any other match merely sets it aside.
"""

from collections.abc import Sequence

from engram_hooks.protocol import likeness
from engram_hooks.protocol.record import Commit
from engram_hooks.store import next_steps, threads
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.threads import State, StoredThread

_MOST_COMPARED = 60  # of a list's items; any more are taken for new steps


def add_or_restate(db: Database, thread: StoredThread, part: Memory, texts: Sequence[str]) -> list[StoredStep]:
    """Make `texts` steps of the thread, each once. Returns its open steps that they do not mention."""
    unmatched = [step for step in next_steps.of_threads(db, [thread.id]) if step.state != State.MOVED]
    matches = _paired(list(dict.fromkeys(texts)), unmatched)
    for text, step in matches.items():
        if step is None or (step.state == State.DONE and likeness.asks_again(text, step.text)):
            next_steps.add(db, thread, part.id, text, part.updated_at)
        elif step.state == State.DONE:
            continue  # a model copies what it was briefed on
        elif part.kind == "summary" or (step.memory_id == part.id and step.state == State.OPEN):
            next_steps.restated(db, step, part.id, text, part.updated_at)
    return [step for step in unmatched if step.state == State.OPEN]


def _paired(texts: list[str], steps: list[StoredStep]) -> dict[str, StoredStep | None]:
    """Each text with the step that it restates, the closest pairs first. Paired steps are removed from `steps`."""
    pairs: dict[str, StoredStep | None] = dict.fromkeys(texts)
    same = {step.text: step for step in steps}
    scored = [(3.0, text, same[text]) for text in texts if text in same]
    for text in [text for text in texts if text not in same][:_MOST_COMPARED]:
        scored += [(likeness.closeness(text, step.text), text, step) for step in steps[-_MOST_COMPARED:]]
    for score, text, step in sorted(scored, key=lambda each: -each[0]):
        is_enough = score >= 1 if step.state == State.DONE else score > 0
        if is_enough and pairs[text] is None and step in steps:
            pairs[text] = step
            steps.remove(step)
    return pairs


def is_reported(step: StoredStep, lines: Sequence[str]) -> bool:
    return any(likeness.reports_done(line, step.text) for line in lines[:_MOST_COMPARED])


def close_or_set_aside(db: Database, left: list[StoredStep], summary: Memory, accomplished: Sequence[str]) -> None:
    """For the steps of its own thread that a summary does not restate."""
    for step in left:
        if is_reported(step, accomplished):
            state, reason = State.DONE, f"reported done in #{summary.id}"
        else:
            state, reason = State.ASIDE, f"not mentioned in #{summary.id}"
        next_steps.changed(db, step, state, reason, summary.updated_at, summary.id)


def close_all(db: Database, thread: StoredThread) -> None:
    for step in next_steps.of_threads(db, [thread.id]):
        if step.state in (State.OPEN, State.ASIDE):
            next_steps.changed(db, step, State.DONE, thread.reason, thread.closed_at)


def take_over(db: Database, thread: StoredThread, part: Memory, others: list[StoredStep]) -> set[int]:
    """Steps of other threads that the thread now restates appear only in it. Returns those other threads' ids."""
    own = [step for step in next_steps.of_threads(db, [thread.id]) if step.memory_id == part.id][:_MOST_COMPARED]
    losers = set()
    for old in others:
        new = next((step for step in own if likeness.restates(step.text, old.text)), None)
        if new and new.state == State.OPEN and old.state in (State.OPEN, State.ASIDE):
            next_steps.changed(db, old, State.MOVED, f"now #{thread.memory_id}.{new.number}", part.updated_at, part.id)
            losers.add(old.thread_id)
    return losers


def doubt_by_summary(
    db: Database, others: list[StoredStep], summary: Memory, accomplished: Sequence[str], finished: set[int]
) -> set[int]:
    """Set aside the steps of other threads that the summary seems to have done. Returns those threads' ids.

    `finished` are the threads whose whole goal it seems to have reached.
    """
    open_steps = (step for step in others if step.state == State.OPEN)
    done = [step for step in open_steps if step.thread_id in finished or is_reported(step, accomplished)]
    for step in done:
        next_steps.changed(db, step, State.ASIDE, f"probably done in #{summary.id}", summary.updated_at, summary.id)
    return {step.thread_id for step in done}


def doubt_by_commits(db: Database, steps: list[StoredStep], commits: Sequence[Commit]) -> set[int]:
    """Set aside the steps that a later commit seems to have done. Returns their threads' ids."""
    touched = set()
    for step in (step for step in steps if step.state == State.OPEN):
        later = (commit for commit in commits if commit.at > step.changed_at)
        if commit := next((each for each in later if _does(each, step)), None):
            reason = "probably done in a commit"
            if commit.hash:
                reason = f"probably done in commit {commit.hash}"
            next_steps.changed(db, step, State.ASIDE, reason, step.changed_at)
            touched.add(step.thread_id)
    return touched


def _does(commit: Commit, step: StoredStep) -> bool:
    return likeness.reports_done(commit.subject, step.text) or likeness.only_commits(step.text)


def merge(db: Database, thread: StoredThread, target: StoredThread, cause: Memory) -> None:
    """`target` takes the thread over, with the steps that are left of it."""
    own = next_steps.of_threads(db, [target.id])
    for step in next_steps.of_threads(db, [thread.id]):
        if step.state in (State.OPEN, State.ASIDE):
            new = next((each for each in own if likeness.restates(each.text, step.text)), None)
            if new is None:
                new = next_steps.add(db, target, step.memory_id, step.text, step.changed_at)
                next_steps.changed(db, new, State(step.state), step.reason, step.changed_at)
            next_steps.changed(
                db, step, State.MOVED, f"now #{target.memory_id}.{new.number}", cause.updated_at, cause.id
            )
    threads.join(db, thread, target)
