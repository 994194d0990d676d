"""Listing open work, and closing it."""

from engram_hooks.briefing import handoff, open_work, review
from engram_hooks.briefing.open_work import Thread
from engram_hooks.capture import backlog
from engram_hooks.errors import InvalidInput
from engram_hooks.project import git, resolver
from engram_hooks.project.changes import Asker
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import notes
from engram_hooks.store import index, memories, next_steps, projects, threads
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.threads import State, StoredThread

_EVERY = -1  # as a limit
_SECONDS = 10.0  # for catching up, where someone has asked and is waiting
_LONGEST_REFERENCE = 30


def bring_up_to_date(workspace: Workspace, asker: Asker, besides: str = "") -> None:
    db, project = workspace.db, workspace.project
    backlog.catch_up(db, project.id, seconds=_SECONDS, besides=besides)
    review.run(db, project.id, resolver.checkout_of(workspace), asker, seconds=_SECONDS, besides=besides)


def track_everything(db: Database) -> None:
    """Do all that is queued, as after an import or a backfill, so that no hook has to."""
    for project in projects.every(db):
        while not review.run(db, project.id, git.Checkout(root=""), Asker(), seconds=1):
            pass
    index.refresh(db)


def listing(workspace: Workspace, with_set_aside: bool) -> list[Thread]:
    db, project_id = workspace.db, workspace.project.id
    bring_up_to_date(workspace, Asker())
    branch, since = git.branch(resolver.checkout_of(workspace)), review.oldest_in_view(db)
    stored = threads.ranked(db, project_id, branch, since, _EVERY)
    if with_set_aside:
        aside = threads.latest(db, project_id, State.ASIDE, _EVERY) + threads.with_steps_aside(db, project_id)
        aside += threads.latest(db, project_id, State.OPEN, _EVERY, until=since)
        stored += sorted(aside, key=lambda thread: -thread.touched_at)
    found = [thread for thread, _ in open_work.loaded(db, list({each.id: each for each in stored}.values()))]
    if not with_set_aside:
        for thread in found:
            thread.steps = open_work.open_steps(thread)
    return found


def reference(text: object) -> tuple[int, int | None]:
    """The id and the step in 12, "#12" or "#12.2"."""
    id, dot, step = str(text).strip().lstrip("#").partition(".")
    if len(str(text)) > _LONGEST_REFERENCE or not id.isdecimal() or (dot and not step.isdecimal()):
        raise InvalidInput("A thread is named by its #id, such as 12, and a step as in 12.2.")
    if dot:
        return int(id), int(step)
    return int(id), None


def thread_of(workspace: Workspace, id: int) -> StoredThread:
    """Any of a thread's handoffs, old or new, names it."""
    db = workspace.db
    memory = memories.get(db, id)
    if memory.project_id != workspace.project.id:
        raise InvalidInput(f"#{id} belongs to another project, {projects.get(db, memory.project_id).name}.")
    if memory.kind in notes.HANDOFF_TYPES:
        thread = threads.of_session(db, memory.session_id or "")
    else:
        thread = None
    if thread is None or thread.state == State.WITHDRAWN:
        raise InvalidInput(f"#{id} is not part of any open work. `engram-hook next` lists what is.")
    return thread


def step_of(db: Database, id: int, number: int) -> StoredStep:
    """By the numbers that the thread had when `id` was its handoff."""
    thread = threads.begun_by(db, memories.get(db, id).session_id or "")
    steps = {step.number: step for step in next_steps.of_threads(db, [thread.id] if thread else [])}
    if number not in steps:
        numbers = ", ".join(str(each.number) for each in steps.values() if each.state == State.OPEN)
        known = "It has no open steps."
        if numbers:
            known = f"Its open steps are {numbers}."
        raise InvalidInput(f"#{id} has no step {number}. {known}")
    if steps[number].state == State.MOVED:
        raise InvalidInput(f"Step #{id}.{number} is {steps[number].reason}. Use that.")
    return steps[number]


def close(workspace: Workspace, id: int, number: int | None, undo: bool) -> Thread:
    db = workspace.db
    bring_up_to_date(workspace, Asker())
    with db.write():
        thread = thread_of(workspace, id)
        if number is not None:
            step = step_of(db, id, number)
            thread = threads.get(db, step.thread_id)
            _close_step(db, thread, step, undo)
        elif undo:
            _reopen(db, thread)
        elif not thread.closed_at:
            threads.close(db, thread, now())
        if undo and thread.touched_at < review.oldest_in_view(db):
            threads.keep_in_view(db, thread)
        found = handoff.of_thread(db, thread)
        if found is None:
            raise InvalidInput(
                f"The handoff of #{id} is deleted. `engram-hook restore {thread.memory_id}` brings it back."
            )
        return open_work.described(db, thread, found)


def _close_step(db: Database, thread: StoredThread, step: StoredStep, undo: bool) -> None:
    if undo:
        next_steps.changed(db, step, State.OPEN, "", now())
        threads.reopen(db, thread)
    else:
        next_steps.changed(db, step, State.DONE, "closed on request", now())
    threads.settle(db, thread, if_nothing_left=State.DONE)


def _reopen(db: Database, thread: StoredThread) -> None:
    """If nothing of it is open, the steps that were last closed or set aside come back."""
    threads.reopen(db, thread)
    threads.settle(db, thread, if_nothing_left=State.DONE)
    if thread.state == State.OPEN:
        return
    steps = [step for step in next_steps.of_threads(db, [thread.id]) if step.state != State.MOVED]
    aside = [step for step in steps if step.state == State.ASIDE]
    wanted = aside or sorted(steps, key=lambda step: step.changed_at)[-1:]
    if not wanted:
        raise InvalidInput(f"#{thread.memory_id} left nothing unfinished, so there is nothing to open again.")
    for step in wanted:
        next_steps.changed(db, step, State.OPEN, "", now())
    threads.settle(db, thread, if_nothing_left=State.DONE)


def follow_deletion(db: Database, memory: Memory) -> None:
    """A thread goes with its handoff, and comes back with it."""
    for thread in threads.led_by(db, memory.id):
        if memory.deleted_at and not thread.joined_to:
            threads.withdraw(db, thread)
        elif thread.closed_at:
            threads.close(db, thread, thread.closed_at)
        else:
            threads.settle(db, thread, if_nothing_left=State.DONE)
