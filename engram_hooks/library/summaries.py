"""Saving a summary, whichever door it comes through. Each save is a new row, with its own steps."""

from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks import hosts
from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput
from engram_hooks.journal import checkpoint, compactions, record
from engram_hooks.library import threads
from engram_hooks.library.notes import Saved, files_named
from engram_hooks.library.threads import Target
from engram_hooks.project import resolver
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import closings, index, memories, sessions, step_lists
from engram_hooks.store.closings import ClosingState
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.store.step_lists import StepList
from engram_hooks.text import sections, summary_format
from engram_hooks.text.sections import Sections
from engram_hooks.work.open_work import OpenWork, State, Thread, Work

_MOST_NAMED = 100


class References(NamedTuple):
    """The work that a summary names, as its author gave it."""

    continues: list[object] | None  # None if it does not say
    closes: list[object]


def save_summary(workspace: Workspace, content: str, arguments: dict[str, str], references: References) -> Saved:
    db = workspace.db
    # One by one, so that a <private> left open takes no other section with it.
    content = db.clean(content)
    text, found = summary_format.compose(content, {name: db.clean(given) for name, given in arguments.items()})
    not_empty(found)
    session = resolver.session_to_summarise(workspace)
    # What the transcript holds now came before this summary.
    checkpoint.checkpoint(db, session, seconds=10, live=workspace.checkout)
    if session.changed_project:  # perhaps just now
        workspace = resolver.resolve(db, workspace.caller)
    if summary_format.missing(found) and summary_format.is_compaction(content):
        return _save_compaction(workspace, session, text)
    open_work = threads.up_to_date(workspace)
    continues = references.continues
    if continues is None:
        continues = _continued_by_default(db, session, found)
    continued, problems = _targets(db, open_work, "continues", continues)
    closed, more_problems = _targets(db, open_work, "closes", references.closes)
    with db.write():
        sessions.refresh(db, session)
        position = resolver.position(_checkout(workspace, session))
        earlier = [target.work for target in continued]
        saved = _write(workspace, session, text, found, earlier)
        listed = StepList(
            memory_id=saved.memory.id, at=now(), branch=position.branch, steps=_steps(found, earlier, closed)
        )
        _put_list(db, saved, listed, _plan(db, session, earlier))
        saved.problems = tuple(dict.fromkeys(problems + more_problems))
        _continue(db, open_work, saved, continued)
        _close(db, open_work, saved, closed)
        saved.missing = step_lists.missing_sections(db, saved.memory)
        if not saved.missing:
            completed(workspace, session)
        sessions.active(db, session, now(), Importance.WORK, position)
    if references.continues is None:
        saved.still_open = tuple(_other_open_work(workspace, saved.memory))
    index.refresh(db)  # so that a long session's turns are not all left to the next search
    return saved


def add_todo(workspace: Workspace, text: str) -> Saved:
    """A summary whose goal is its one step. It belongs to no branch, and comes after the work that is under way."""
    db, session = workspace.db, resolver.session_of(workspace)
    step = summary_format.as_a_step(db.clean(text))
    if not step:
        raise InvalidInput("The text is empty. Say what is to be done.")
    found = {"Goal": step, "Accomplished": "Nothing yet", "Next Steps": f"- {step}"}
    fields = files_named(workspace, step) | {"sections": found, "session_id": session.id}
    with db.write():
        memory = memories.add(
            db, session.project_id, "summary", summary_format.title(found), sections.markdown(found), **fields
        )
        step_lists.put(db, StepList(memory_id=memory.id, at=now(), branch="", steps={1: step}))
        sessions.active(db, session, now(), Importance.TALK)
    return Saved(memory=memory, outcome="saved", steps=(f"{memory.id}.1 {step}",))


def not_empty(found: Sections) -> Sections:
    if not any(found.values()):
        raise InvalidInput("The summary is empty. Give at least goal, accomplished and next_steps.")
    return found


def _continued_by_default(db: Database, session: Session, found: Sections) -> list[object]:
    """The session's own last summary, if that has steps or this very goal. Anything else would be a guess."""
    if listed := step_lists.last_of_session(db, session.id):
        last = memories.get(db, listed.memory_id)
        if listed.steps or found.get("Goal") == step_lists.all_sections(db, last, ["Goal"]).get("Goal"):
            return [last.id]
    return []


def _targets(
    db: Database, open_work: OpenWork, name: str, references: Sequence[object]
) -> tuple[list[Target], list[str]]:
    """What they name, and what is wrong with the others. None of that may cost the summary."""
    found, problems = {}, []
    for text in references[:_MOST_NAMED]:
        try:
            target = threads.target_of(db, open_work, *threads.reference(text))
            if target.step and name == "continues":
                raise InvalidInput("a step cannot be continued. Name the whole work, or put the step in closes.")
            found[target.work.thread.id, target.step and target.step.number] = target
        except InvalidInput as error:
            problems.append(f"In {name}: {error}")
    if len(references) > _MOST_NAMED:
        problems.append(f"In {name}: only the first {_MOST_NAMED} ids were taken.")
    return list(found.values()), problems


def _write(workspace: Workspace, session: Session, content: str, found: Sections, continued: list[Work]) -> Saved:
    db, title = workspace.db, summary_format.title(found)
    if not summary_format.missing(found) and (repeated := _same_and_open(db, session, content)):
        return Saved(memory=repeated, outcome="unchanged")
    if continued and not found.get("Goal"):
        title = continued[0].thread.title
    fields = files_named(workspace, content) | {"sections": found, "session_id": session.id}
    return Saved(memory=memories.add(db, session.project_id, "summary", title, content, **fields), outcome="saved")


def _put_list(db: Database, saved: Saved, listed: StepList, plan: str) -> None:
    before = step_lists.of_summary(db, listed.memory_id)  # if the call is a repeat
    step_lists.put(db, listed._replace(plan=plan or (before.plan if before else "")))
    saved.steps = tuple(f"{listed.memory_id}.{number} {text}" for number, text in (listed.steps or {}).items())


def _same_and_open(db: Database, session: Session, content: str) -> Memory | None:
    """A whole summary that is sent again, as with another `continues`, adds no second list."""
    if listed := step_lists.last_of_session(db, session.id):
        last = memories.get(db, listed.memory_id)
        if last.content == db.clean(content).strip() and not closings.latest(db, last.id):
            return last
    return None


def _steps(found: Sections, continued: list[Work], closed: list[Target]) -> dict[int, str] | None:
    """With no Next Steps of its own, it has the open steps of the lists that it continues, but for those it closes."""
    if not summary_format.missing(found, ["Next Steps"]):
        return dict(enumerate(summary_format.steps(found["Next Steps"]), start=1))
    earlier = [work.thread for work in continued if work.is_list]
    if not earlier:
        return None
    over = {target.step.text for target in closed if target.step}
    steps = (step for thread in earlier if thread.state != State.DONE for step in thread.open_steps())
    return dict(enumerate(dict.fromkeys(step.text for step in steps if step.text not in over), start=1))


def _plan(db: Database, session: Session, continued: list[Work]) -> str:
    """One that no earlier summary has kept: the session's own, or that of a session which this summary continues."""
    for id in [session.id, *(work.session.id for work in continued if not work.is_list)]:
        found = record.of_session(db, id)
        if found and found.plan and found.plan.at > step_lists.summarised_at(db, id):
            return found.plan.text
    return ""


def _continue(db: Database, open_work: OpenWork, saved: Saved, continued: list[Target]) -> None:
    summary, listed = saved.memory, step_lists.of_summary(db, saved.memory.id)
    if listed is None or listed.steps is None:  # it does not say what is left, so it can end nothing
        return
    for target in (each for each in continued if each.work.thread.id != summary.id):
        thread = target.work.thread
        if other := threads.continued_elsewhere(db, open_work, target):
            saved.beside += (other,)
        elif thread.state != State.DONE:
            lost = (step for step in thread.open_steps() if step.text not in listed.steps.values())
            saved.set_aside += tuple(f"#{thread.id}.{step.number} {step.text}" for step in lost)
        closings.append(db, thread.id, ClosingState.CONTINUED, cause_id=summary.id, session_id=summary.session_id or "")
        saved.continued += (thread.id,)
        _keep_closed(db, open_work, saved, thread.id, listed.steps)


def _keep_closed(db: Database, open_work: OpenWork, saved: Saved, earlier_id: int, steps: dict[int, str]) -> None:
    """A step that someone else closed after its author was briefed stays closed, if it is repeated word for word."""
    reader, closed = open_work.reader, closings.latest(db, earlier_id)
    for number, text in steps.items():
        last = closed.get(text)
        is_unseen = last and reader and last.session_id != reader.id and last.at > reader.briefed_at > 0
        if last and is_unseen and last.state == ClosingState.CLOSED:
            closings.append(db, saved.memory.id, ClosingState.CLOSED, step=text, session_id=last.session_id)
            step = f"{saved.memory.id}.{number} {text}"
            saved.steps = tuple(each for each in saved.steps if each != step)
            saved.closed += (f"#{step}, which was closed meanwhile",)


def _close(db: Database, open_work: OpenWork, saved: Saved, closed: list[Target]) -> None:
    """Work that is also continued is not closed as well, which would take its sections from this summary."""
    summary = saved.memory
    for target in closed:
        thread, step = target.work.thread, target.step
        try:
            if thread.id != summary.id and thread.id not in saved.continued:
                threads.mark_closed(db, open_work, target, summary.session_id or "", cause_id=summary.id)
            saved.closed += (f"#{thread.id}.{step.number} {step.text}" if step else f"#{thread.id} {thread.title}",)
        except InvalidInput as error:
            saved.problems += (f"In closes: {error}",)


def _other_open_work(workspace: Workspace, summary: Memory) -> list[Thread]:
    return [work.thread for work in threads.as_it_stands(workspace).in_view().first if work.thread.id != summary.id]


def summary_refused(config: Config, session_id: str) -> None:
    """A call with bad arguments still shows that the tool works, so Stop may go on asking for a summary."""
    with connect(config) as db:
        if session := sessions.find(db, session_id):
            sessions.server_reached(db, session)


def _checkout(workspace: Workspace, session: Session) -> Checkout:
    return workspace.checkout or Checkout(root=session.root)


def completed(workspace: Workspace, session: Session) -> None:
    """The session's summary is complete, and covers all that came before it."""
    compactions.retire(workspace.db, session)
    sessions.summarised(workspace.db, session)


def _save_compaction(workspace: Workspace, session: Session, text: str) -> Saved:
    db, text = workspace.db, hosts.transcripts(session.host).compaction_text(text)
    with db.write():
        sessions.refresh(db, session)
        memory = compactions.store(db, session, text, _checkout(workspace, session).root, confirmed=True)
        if memory is None:
            raise InvalidInput(
                "That compaction summary was erased, or may repeat what was excluded. Write a summary of your own."
            )
        sessions.summarised(db, session)
    return Saved(memory=memory, outcome="saved")
