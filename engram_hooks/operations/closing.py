"""Closing threads and steps, and opening them again. Each is a fact that is appended."""

from engram_hooks.errors import InvalidInput
from engram_hooks.operations import open_threads
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import notes
from engram_hooks.store import closings, memories, projects, rules, step_lists
from engram_hooks.store.closings import ON_REQUEST, Closing, State
from engram_hooks.store.database import Database, new_uid, now
from engram_hooks.store.step_lists import TICK, Joining
from engram_hooks.values import Value
from engram_hooks.work import fold
from engram_hooks.work.fold import Folded, Step
from engram_hooks.work.open_work import OpenWork
from engram_hooks.work.threads import Thread, Work

_LONGEST_REFERENCE = 30


class Target(Value):
    """What a reference names."""

    work: Work
    step: Step | None


def references(given: object) -> list[object]:
    """What a model plainly meant: a list, a lone id, or ids in a string."""
    if isinstance(given, str):
        return list(given.translate(str.maketrans(dict.fromkeys("[],\"'", " "))).split())
    if isinstance(given, list | tuple):
        return list(given)
    return [given]


def reference(text: object) -> tuple[int, int | None]:
    """The id and the step in 12, "#12" or "#12.2"."""
    id, dot, step = str(text).strip().lstrip("#").partition(".")
    if len(str(text)) > _LONGEST_REFERENCE or not id.isdecimal() or (dot and not step.isdecimal()):
        raise InvalidInput("A thread is named by its #id, such as 12, and a step as in 12.2.")
    if dot:
        return int(id), int(step)
    return int(id), None


def target_of(db: Database, open_work: OpenWork, id: int, number: int | None) -> Target:
    """Any of a thread's handoffs, old or new, names it."""
    memory = memories.get(db, id)
    if memory.project_id != open_work.project.id:
        name = projects.get(db, memory.project_id).name
        raise InvalidInput(f"#{id} belongs to another project, {name}.")
    if rules.is_rule(memory):
        raise InvalidInput(f"#{id} is a rule, and no piece of work. mem_done or `engram-hook done {id}` withdraws it.")
    work = open_work.of_session(memory.session_id or "") if memory.kind in notes.HANDOFF_TYPES else None
    if work is None:
        raise InvalidInput(f"#{id} is not part of any open work. `engram-hook next` lists what is.")
    if number is None:
        return Target(work=work, step=None)
    return Target(work=work, step=_step_of(work, id, number))


def _step_of(work: Work, id: int, number: int) -> Step:
    """By the numbers in the latest list of handoff `id`. Someone may have read those before a later summary came."""
    steps = work.folded.steps
    own = [each.steps for each in work.folded.lists if each.memory_id == id and each.steps is not None]
    if own and id not in [each.memory_id for each in work.folded.current]:
        text = own[-1].get(number)
        found = next((step for step in steps if step.text == text), None)
    else:
        text = None
        found = next((step for step in steps if step.number == number), None)
    if found:
        return found
    problem = f"#{id} has no step {number}."
    if text:
        problem = f"A later summary has reworded or dropped step #{id}.{number}, so nothing was closed."
    if listed := [f"{work.thread.id}.{step.number} {step.text}" for step in fold.open_steps(work.folded)]:
        raise InvalidInput(f"{problem} The open steps are: {'; '.join(listed)}")
    raise InvalidInput(f"{problem} The thread has no open steps.")


def close(workspace: Workspace, id: int, number: int | None, undo: bool) -> Thread:
    db = workspace.db
    target = target_of(db, open_threads.up_to_date(workspace), id, number)
    with db.write():
        for closing in _reopenings(db, target) if undo else closings_of(target):
            closing.session_id = workspace.caller.session_id
            closings.add(db, closing)
    return (open_threads.up_to_date(workspace).at(target.work.folded.keys[0]) or target.work).thread


def _moment(folded: Folded) -> float:
    return max([now(), *(at + TICK for at in [*fold.times(folded), *map(fold.stopped_at, folded.members)])])


def _handoffs(folded: Folded) -> list[int]:
    ids = [each.memory_id for each in folded.current] + [each.memory.id for each in folded.members]
    return list(dict.fromkeys(ids))


def closings_of(target: Target) -> list[Closing]:
    folded, step = target.work.folded, target.step
    at = _moment(folded)
    if step:
        return [closings.new(step.source.memory_id, State.DONE, at, step=step.text, reason=ON_REQUEST)]
    return [closings.new(id, State.DONE, at, reason=ON_REQUEST) for id in _handoffs(folded)]


def _reopenings(db: Database, target: Target) -> list[Closing]:
    """If that leaves the thread with nothing open, the steps that were closed last come back too."""
    work, folded = target.work, target.work.folded
    at = _moment(folded)
    whole = [closings.new(id, State.OPEN, at) for id in _handoffs(folded)]
    was_closed = any(fold.closed_at(folded.closings, id) for id in _handoffs(folded))
    steps = [target.step] if target.step else []
    if not (steps or work.thread.reason or was_closed or fold.open_steps(folded)):
        if not folded.steps:
            _list_again(db, work, at)
        last = max((step.changed_at for step in folded.steps), default=0)
        steps = [step for step in folded.steps if step.changed_at == last]
    return whole + [closings.new(step.source.memory_id, State.OPEN, at, step=step.text) for step in steps]


def _list_again(db: Database, work: Work, at: float) -> None:
    """A summary's "None" closed the thread, so the lists that it replaced become the newest."""
    earlier = fold.not_replaced([each for each in work.folded.lists if each.steps])
    if not earlier:
        raise InvalidInput(f"#{work.thread.id} left nothing unfinished, so there is nothing to open again.")
    for again in earlier:
        again.uid, again.at, again.joining = new_uid(), at, Joining.SAID
        again.checksum = step_lists.checksum_of(memories.get(db, again.memory_id))
        step_lists.add(db, again)
