"""Open work: listing it, finding what an `#id` or a step's number names, and closing that or opening it again.

Whoever reads or changes open work first catches up on the transcripts.
"""

from typing import NamedTuple

from engram_hooks.errors import InvalidInput
from engram_hooks.journal import catch_up
from engram_hooks.journal.record import Record
from engram_hooks.project import git, identity, resolver
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import closings, memories, projects, rules, step_lists
from engram_hooks.store.closings import ClosingState
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.text import note_format
from engram_hooks.work import continuing
from engram_hooks.work.continuing import NewestContinuation
from engram_hooks.work.open_work import NextStep, OpenWork, State, Thread, Work

_LONGEST_REFERENCE = 30


def up_to_date(workspace: Workspace) -> OpenWork:
    catch_up.before_open_work(workspace.db, workspace.project.id)
    return as_it_stands(workspace)


def as_it_stands(workspace: Workspace) -> OpenWork:
    return OpenWork(workspace.db, workspace.project, resolver.checkout_of(workspace), workspace.caller.session_id)


def of_project(workspace: Workspace, with_set_aside: bool) -> list[Thread]:
    return _threads(_listed(up_to_date(workspace), with_set_aside), with_set_aside)


def of_all_projects(db: Database, caller: Caller, with_set_aside: bool) -> list[Thread]:
    ordered = in_order(db, by_project(db, caller, projects.every(db)), with_set_aside)
    return _threads([work for _, works in ordered for work in works], with_set_aside)


def by_project(db: Database, caller: Caller, chosen: list[Project]) -> list[OpenWork]:
    """Each is seen from the caller's work tree, or else from any of its own."""
    workspace, found = resolver.resolve(db, caller), []
    for project in chosen:
        catch_up.before_open_work(db, project.id)
        is_here = project.id == workspace.project.id
        checkout = resolver.checkout_of(workspace) if is_here else resolver.any_checkout(db, project)
        found.append(OpenWork(db, project, checkout))
    return found


def in_order(db: Database, chosen: list[OpenWork], with_set_aside: bool = False) -> list[tuple[OpenWork, list[Work]]]:
    """The most recently active project first. Those for which memory is off are left out."""
    off = Exclusion(db)
    found = [
        (each, works) for each in chosen if not off.hides(each.project) and (works := _listed(each, with_set_aside))
    ]
    return sorted(found, key=lambda pair: -max(work.thread.active_at for work in pair[1]))


def _listed(open_work: OpenWork, with_set_aside: bool) -> list[Work]:
    if with_set_aside:
        return open_work.every() + open_work.replaced()
    return [work for work in open_work.every() if work.is_open]


def _threads(works: list[Work], with_set_aside: bool) -> list[Thread]:
    if with_set_aside:
        return [work.thread for work in works]
    return [work.thread._replace(steps=work.thread.open_steps()) for work in works]


class Target(NamedTuple):
    """What a reference names."""

    named: Work  # by the id itself
    work: Work  # its newest continuation that the caller knows of, or else the same
    step: NextStep | None = None  # of `work`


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
        raise InvalidInput("Open work is named by its #id, such as 12, and a step as in 12.2.")
    if dot:
        return int(id), int(step)
    return int(id), None


def target_of(db: Database, open_work: OpenWork, id: int, number: int | None = None) -> Target:
    memory = memories.get(db, id)
    if memory.project_id != open_work.project.id:
        name = projects.get(db, memory.project_id).name
        raise InvalidInput(f"#{id} belongs to another project, {name}.")
    if rules.is_rule(memory):
        raise InvalidInput(f"#{id} is a rule, and no piece of work. mem_done or `engram-hook done {id}` withdraws it.")
    named = _named_by(db, open_work, memory) if memory.kind in note_format.HANDOFF_TYPES else None
    if named is None:
        raise InvalidInput(f"#{id} is not a piece of work. `engram-hook next` lists what is open.")
    target = Target(named=named, work=named)
    if number is not None or continuing.is_wholly_continued(db, named.memory):
        target = target._replace(
            work=open_work.at(NewestContinuation(db, open_work.reader).of(named.thread.id)) or named
        )
    if number is not None:
        target = target._replace(step=_step_of(target, number))
    return target


def _named_by(db: Database, open_work: OpenWork, memory: Memory) -> Work | None:
    """A record names only itself, unless its session's last summary covers all of it. A compaction names the record."""
    if memory.kind == "summary":
        return open_work.at(memory.id)
    stored = memories.record_of(db, memory.session_id or "")
    last = step_lists.last_of_session(db, memory.session_id or "")
    if last and (stored is None or not Record(db, stored).has_gone_on(last.at)):
        return open_work.at(last.memory_id)
    return open_work.at(stored.id) if stored else None


def _step_of(target: Target, number: int) -> NextStep:
    """`12.2` always means one text. If #12 has been continued, that text must be in the newest list too."""
    named, newest = target.named.thread, target.work.thread
    listed = named.steps if target.named.is_list else newest.steps
    text = next((step.text for step in listed if step.number == number), None)
    if found := next((step for step in newest.steps if step.text == text), None):
        return found
    problem = f"#{named.id} has no step {number}."
    if text:
        problem = f"#{newest.id} has reworded or dropped step #{named.id}.{number}, so nothing was changed."
    raise InvalidInput(f"{problem} {_what_is_open(newest)}")


def _what_is_open(thread: Thread) -> str:
    if thread.state != State.DONE and (steps := thread.numbered_steps()):
        return f"The open steps are: {'; '.join(steps)}"
    return f"#{thread.id} has no open steps."


def _project_to_close_in(workspace: Workspace, memory: Memory) -> tuple[Project, git.Checkout]:
    """The caller's own, or one below: a folder is briefed on the open work below it, and may well finish some."""
    db, project = workspace.db, workspace.project
    if memory.project_id != project.id and workspace.checkout and not resolver.hidden(workspace, [memory.project_id]):
        folder = identity.below(db, project, workspace.checkout).get(memory.project_id)
        if folder is not None:
            return projects.get(db, memory.project_id), git.discover(folder)
    return project, resolver.checkout_of(workspace)


def close(workspace: Workspace, id: int, number: int | None, undo: bool) -> Thread:
    db, session_id = workspace.db, workspace.caller.session_id
    project, checkout = _project_to_close_in(workspace, memories.get(db, id))
    catch_up.before_open_work(db, project.id)
    open_work = OpenWork(db, project, checkout, session_id)
    target = target_of(db, open_work, id, number)
    with db.write():
        if undo:
            changed = _reopen(db, target, session_id)
        else:
            changed = mark_closed(db, open_work, target, session_id)
    afterwards = OpenWork(db, project, checkout, session_id)
    return (afterwards.at(changed) or target.work).thread


def mark_closed(db: Database, open_work: OpenWork, target: Target, session_id: str, cause_id: int | None = None) -> int:
    """Returns the id of what was closed. A list that the caller has not been shown is never closed."""
    id = target.work.thread.id
    if unseen := continued_elsewhere(db, open_work, target):
        raise InvalidInput(
            f"Another session has since continued #{id} as #{unseen.id}, so nothing was closed. {_what_is_open(unseen)}"
        )
    step = target.step.text if target.step else ""
    closings.append(db, id, ClosingState.CLOSED, step=step, cause_id=cause_id, session_id=session_id)
    return id


def continued_elsewhere(db: Database, open_work: OpenWork, target: Target) -> Thread | None:
    """The open list that another session has made of this work since the caller was briefed."""
    if not continuing.is_wholly_continued(db, target.work.memory):
        return None
    newest = open_work.at(NewestContinuation(db).of(target.work.thread.id))
    return newest.thread if newest and newest.thread.state != State.DONE else None


def _reopen(db: Database, target: Target, session_id: str) -> int:
    """Undo what ended the work. Returns the id of what is open again."""
    thread = target.work.thread
    if target.step:
        reopened = [(thread.id, ""), (thread.id, target.step.text)]
    else:
        reopened = _what_to_reopen(db, target)
    for id, step in reopened:
        closings.append(db, id, ClosingState.REOPENED, step=step, session_id=session_id)
    return reopened[0][0]


def _what_to_reopen(db: Database, target: Target) -> list[tuple[int, str]]:
    """Each as an id and a step's text, which is empty for the whole."""
    thread, named = target.work.thread, target.named.thread
    closed = closings.latest(db, thread.id)
    whole = closed.pop("", None)
    is_closed_whole = whole is not None and whole.state != ClosingState.REOPENED
    if thread.state == State.ASIDE or (is_closed_whole and (thread.steps or not target.work.is_list)):
        return [(thread.id, "")]
    if thread.state == State.DONE and closed:  # it ended with its last open step
        return [(thread.id, max(closed.values(), key=lambda each: each.at).step)]
    if named.id != thread.id or thread.state == State.OPEN:  # so it is the continuing that is undone
        return [(named.id, "")]
    if earlier := closings.continued_by(db, thread.id):  # a summary that said "None"
        return [(each.memory_id, "") for each in earlier]
    raise InvalidInput(f"#{thread.id} left nothing unfinished, so there is nothing to open again.")
