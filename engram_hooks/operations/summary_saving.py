"""The rules for saving a session's summary, whichever door it comes through."""

from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.capture import checkpoint, compactions
from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput
from engram_hooks.operations import closing, open_threads
from engram_hooks.operations.closing import Target
from engram_hooks.operations.note_saving import Saved, files_named
from engram_hooks.project import resolver
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import summaries
from engram_hooks.protocol.sections import Sections
from engram_hooks.store import closings, index, memories, sessions, step_lists
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Json, Value
from engram_hooks.work import facts, placement
from engram_hooks.work.open_work import OpenWork

_MOST_NAMED = 100


class References(Value):
    """The threads that a summary names, as its author gave them."""

    continues: list[object] | None  # None if it does not say
    closes: list[object]


def save_summary(workspace: Workspace, content: str, arguments: dict[str, str], references: References) -> Saved:
    db = workspace.db
    # One by one, so that a <private> left open takes no other section with it.
    content = db.clean(content)
    text, found = summaries.compose(content, {name: db.clean(given) for name, given in arguments.items()})
    not_empty(found)
    session = resolver.session_to_summarise(workspace)
    # What the transcript holds now came before this summary.
    checkpoint.checkpoint(db, session, seconds=10, live=workspace.checkout)
    if session.changed_project:  # perhaps just now
        workspace = resolver.resolve(db, workspace.caller)
    open_work = open_threads.up_to_date(workspace)
    continued, problems = _targets(db, open_work, "continues", references.continues or ())
    closed, more_problems = _targets(db, open_work, "closes", references.closes)
    threads = [target.work.folded for target in continued]
    is_said = bool(threads) or references.continues == []
    with db.write():
        sessions.refresh(db, session)
        if summaries.missing(found) and summaries.is_compaction(content):
            return _save_compaction(workspace, session, text)
        earlier_files = placement.files_of_earlier_summary(db, session)
        saved = _write_summary(workspace, session, text, found)
        if not saved.missing:
            completed(workspace, session)
        sessions.active(db, session, now(), Importance.WORK, resolver.position(_checkout(workspace, session)))
        saved.closed = tuple(_close(db, target, saved.memory) for target in closed)
        outcome = placement.add(db, session, saved.memory, threads if is_said else None, earlier_files)
        saved.problems, saved.joined = tuple(dict.fromkeys(problems + more_problems)), outcome.joined
        saved.set_aside = tuple(f"#{step.source.memory_id}.{step.number} {step.text}" for step in outcome.replaced)
        if outcome.likely:
            saved.similar = memories.get(db, outcome.likely)
    facts.bring_up_to_date(db, session.project_id, seconds=1)
    index.refresh(db)  # so that a long session's turns are not all left to the next search
    return saved


def not_empty(found: Sections) -> Sections:
    if not any(found.values()):
        raise InvalidInput("The summary is empty. Give at least goal, accomplished and next_steps.")
    return found


def _targets(
    db: Database, open_work: OpenWork, name: str, references: Sequence[object]
) -> tuple[list[Target], list[str]]:
    """What they name, and what is wrong with the others. None of that may cost the summary."""
    found, problems = [], []
    for text in references[:_MOST_NAMED]:
        try:
            found.append(closing.target_of(db, open_work, *closing.reference(text)))
        except InvalidInput as error:
            problems.append(f"In {name}: {error}")
    if len(references) > _MOST_NAMED:
        problems.append(f"In {name}: only the first {_MOST_NAMED} ids were taken.")
    return found, problems


def _close(db: Database, target: Target, summary: Memory) -> str:
    """Returns what was closed."""
    for each in closing.closings_of(target):
        each.cause_id, each.session_id = summary.id, summary.session_id or ""
        closings.add(db, each)
    thread = target.work.thread
    if target.step:
        return f"#{thread.id}.{target.step.number} {target.step.text}"
    return f"#{thread.id} {thread.title}"


def summary_refused(config: Config, session_id: str) -> None:
    """A call with bad arguments still shows that the tool works, so Stop may go on asking for a summary."""
    with connect(config) as db:
        if session := sessions.find(db, session_id):
            sessions.server_reached(db, session)


def _checkout(workspace: Workspace, session: Session) -> Checkout:
    return workspace.checkout or Checkout(root=session.root)


def completed(workspace: Workspace, session: Session) -> None:
    """The session's summary is complete, and covers all that came before it."""
    checkpoint.start_again(workspace.db, session)
    compactions.retire(workspace.db, session)
    sessions.summarised(workspace.db, session)


def _save_compaction(workspace: Workspace, session: Session, text: str) -> Saved:
    text = hosts.get(session.host).compaction_text(text)
    memory = compactions.store(workspace.db, session, text, _checkout(workspace, session).root, confirmed=True)
    if memory is None:
        raise InvalidInput(
            "That compaction summary was erased, or may repeat what was excluded. Write a summary of your own."
        )
    sessions.summarised(workspace.db, session)
    return Saved(memory=memory, outcome="saved")


def _write_summary(workspace: Workspace, session: Session, content: str, found: Sections) -> Saved:
    db, title, missing = workspace.db, summaries.title(found), summaries.missing(found)
    fields: Json = files_named(workspace, content) | {"sections": found, "updated_at": now()}
    if earlier := memories.of_session(db, session.id, "summary"):
        if not found.get("Goal") and not earlier[0].deleted_at:
            title = earlier[0].title
        if earlier[0].deleted_at:  # its steps must not come back with the new text
            for listed in step_lists.ever_of(db, earlier[0].id):
                step_lists.withdraw(db, listed)
        memories.change(db, earlier[0], title=title, content=content, deleted_at=None, **fields)
        return Saved(memory=earlier[0], outcome="updated", missing=missing)
    memory = memories.add(db, session.project_id, "summary", title, content, session_id=session.id, **fields)
    return Saved(memory=memory, outcome="saved", missing=missing)
