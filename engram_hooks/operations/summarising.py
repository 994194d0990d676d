"""The rules for saving a session's summary, whichever door it comes through."""

from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.briefing import tracking
from engram_hooks.capture import checkpoint, compactions
from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput
from engram_hooks.operations import closing
from engram_hooks.operations.saving import Saved, fingerprints
from engram_hooks.project import resolver
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import summaries
from engram_hooks.protocol.sections import Sections
from engram_hooks.store import index, memories, sessions
from engram_hooks.store.connection import connect
from engram_hooks.store.database import now
from engram_hooks.store.memories import Memory
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.store.threads import State, StoredThread

_MOST_CONTINUED = 20


def save_summary(workspace: Workspace, content: str, arguments: dict[str, str], continues: Sequence[object]) -> Saved:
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
    asker = Asker()
    closing.bring_up_to_date(workspace, asker, besides=session.id)
    with db.write():
        sessions.refresh(db, session)
        if summaries.missing(found) and summaries.is_compaction(content):
            return _save_compaction(workspace, session, text)
        saved = _write_summary(workspace, session, text, found)
        if not saved.missing:
            completed(workspace, session)
        sessions.active(db, session, now(), Importance.WORK, resolver.position(_checkout(workspace, session)))
        continued, saved.problems = _continued(workspace, continues, saved.memory)
        report = tracking.track(db, session.id, asker, continued)
        saved.closed = _named(saved.memory, report.left, State.DONE)
        saved.set_aside = _named(saved.memory, report.left, State.ASIDE)
        if report.resembles:
            saved.similar = memories.get(db, report.resembles, deleted=True)
    index.refresh(db)  # so that a long session's turns are not all left to the next search
    return saved


def not_empty(found: Sections) -> Sections:
    if not any(found.values()):
        raise InvalidInput("The summary is empty. Give at least goal, accomplished and next_steps.")
    return found


def _named(summary: Memory, steps: Sequence[StoredStep], state: State) -> tuple[str, ...]:
    return tuple(f"#{summary.id}.{step.number} {step.text}" for step in steps if step.state == state)


def _continued(
    workspace: Workspace, references: Sequence[object], summary: Memory
) -> tuple[list[StoredThread], tuple[str, ...]]:
    """The threads, and what is wrong with the other references. None of that may cost the summary."""
    found, problems = [], []
    for text in references[:_MOST_CONTINUED]:
        try:
            id, step = closing.reference(text)
            if memories.get(workspace.db, id).session_id == summary.session_id and step is None:
                continue  # its own thread
            thread = closing.thread_of(workspace, id)
            if step is not None:
                closing.step_of(workspace.db, id, step)
            found.append(thread)
        except InvalidInput as error:
            problems.append(str(error))
    return found, tuple(dict.fromkeys(problems))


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
    fields = fingerprints(workspace, content) | {"sections": found, "updated_at": now()}
    if earlier := memories.of_session(db, session.id, "summary"):
        if not found.get("Goal") and not earlier[0].deleted_at:
            title = earlier[0].title
        memories.change(db, earlier[0], title=title, content=content, deleted_at=None, **fields)
        return Saved(memory=earlier[0], outcome="updated", missing=missing)
    memory = memories.add(db, session.project_id, "summary", title, content, session_id=session.id, **fields)
    return Saved(memory=memory, outcome="saved", missing=missing)
