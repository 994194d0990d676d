"""The rules for writing notes and summaries, whichever door they come through."""

import json
from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.briefing import tracking
from engram_hooks.capture import checkpoint, compactions
from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput
from engram_hooks.operations import closing
from engram_hooks.project import drift, resolver
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import handoffs, likeness, limits, notes, sections, summaries
from engram_hooks.protocol.sections import Sections
from engram_hooks.search import ranking
from engram_hooks.store import index, matches, memories, sessions
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.sessions import Importance, Request, Session
from engram_hooks.store.threads import State, StoredThread
from engram_hooks.values import Json, Value

_MOST_CONTINUED = 20
_MOST_DECISIONS = 30  # the newest whose titles have one of its words


class Saved(Value):
    """The result of a save."""

    memory: Memory
    outcome: str  # saved, updated or unchanged
    similar: Memory | None = None  # a note on the same subject, or for a summary an open thread with a like goal
    missing: tuple[str, ...] = ()  # the sections that keep a summary from being complete
    closed: tuple[str, ...] = ()  # steps of its thread that a summary reports as done, each as "#12.2 text"
    set_aside: tuple[str, ...] = ()  # those that it neither restates nor finishes
    problems: tuple[str, ...] = ()  # with what a summary said that it continues


def _fingerprints(workspace: Workspace, text: str) -> Json:
    """Of the files that the text names, so that drift can be noticed later."""
    if workspace.checkout is None:
        return {"root": "", "files": "{}"}
    root = workspace.checkout.root
    return {"root": root, "files": drift.named_files(workspace.db.clean(text), root, workspace.caller.folder)}


def save_note(workspace: Workspace, title: str, content: str, type: str, scope: str, key: str | None) -> Saved:
    db, project_id = workspace.db, workspace.project.id
    notes.checked_title(db.clean(title))
    fields = _fingerprints(workspace, f"{title}\n{content}") | {"updated_at": now(), "standing": None}
    if workspace.session or not workspace.caller.by_hand:
        fields["session_id"] = resolver.session_of(workspace).id
    with db.write():
        if old := _note_to_update(db, project_id, title, content, type, scope, memories.clean_key(db, key)):
            _refuse_promoted(old)
            revision = old.revision
            memories.change(db, old, title=title, content=content, topic_key=key or old.topic_key, **fields)
            return Saved(memory=old, outcome="unchanged" if old.revision == revision else "updated")
        new = memories.add(db, project_id, "note", title, content, type=type, scope=scope, topic_key=key, **fields)
    body = sections.without_labels(new.content)
    similar = ranking.resembling(db, new.title, body, matches.within(project_id), besides=new.id)
    return Saved(memory=new, outcome="saved", similar=similar or _decision_reversed_by(db, new))


def _decision_reversed_by(db: Database, new: Memory) -> Memory | None:
    if new.type != "decision":
        return None
    where = matches.without_turns(matches.within(new.project_id, type=new.type))
    gist = notes.gist(new.title, new.content)
    words = [index.title_term(word) for word in likeness.subject(gist)]
    ids = [match.id for match in matches.newest_with_most(db, words, 1, where, _MOST_DECISIONS)] if words else []
    earlier = (old for _, old in sorted(memories.with_ids(db, ids).items(), reverse=True) if old.id != new.id)
    return next((old for old in earlier if likeness.may_replace(gist, notes.gist(old.title, old.content))), None)


def _note_to_update(
    db: Database, project_id: int, title: str, content: str, type: str, scope: str, key: str | None
) -> Memory | None:
    """The note that has this key, or else the note that says the very same."""
    if key and (keyed := memories.with_key(db, project_id, scope, type, key)):
        return keyed
    wanted = db.clean(title).casefold().split()
    for old in memories.with_text(db, project_id, db.clean(content)):
        same = (old.type, old.scope, old.title.casefold().split()) == (type, scope, wanted)
        if same and not (key and old.topic_key and key != old.topic_key):
            return old
    return None


def _refuse_promoted(memory: Memory) -> None:
    if memory.promoted_to:
        raise InvalidInput(f"That note (#{memory.id}) now lives in {memory.promoted_to}. Propose the change there.")


def update(workspace: Workspace, id: int, changes: Json) -> Saved:
    memory = memories.get(workspace.db, id)
    _refuse_promoted(memory)
    if memory.kind == "automatic":
        raise InvalidInput(f"#{id} is an automatic record, which is rewritten from the transcript. Delete it instead.")
    if memory.kind == "instruction":
        return _update_instruction(workspace.db, memory, changes)
    if "content" in changes and memory.project_id == workspace.project.id:
        changes |= _fingerprints(workspace, changes["content"])
    if memory.kind == "note":
        return _update_note(workspace.db, id, changes)
    return _update_summary(workspace, memory, changes)


def _update_note(db: Database, id: int, changes: Json) -> Saved:
    if "content" in changes:
        notes.checked_content(changes["content"])
    with db.write():
        memory = memories.get(db, id)  # again, now that the lock is held
        after = vars(memory) | changes
        key = memories.clean_key(db, after["topic_key"])
        if key and changes.keys() & {"topic_key", "type", "scope"}:
            taken = memories.with_key(db, memory.project_id, after["scope"], after["type"], key)
            if taken and taken.id != id:
                raise InvalidInput(f"Note #{taken.id} already has that topic key, type and scope. Update that note.")
        memories.change(db, memory, **changes, updated_at=now())
    return Saved(memory=memory, outcome="updated")


def _update_instruction(db: Database, memory: Memory, changes: Json) -> Saved:
    """Its date stays, since only the person's typed words renew an instruction."""
    if changes.keys() & {"topic_key", "type", "scope"}:
        raise InvalidInput(f"#{memory.id} is an instruction. Only its text can change.")
    text = notes.checked_title(changes["content"] if "content" in changes else changes["title"])
    with db.write():
        memory = memories.get(db, memory.id)  # again, now that the lock is held
        memories.change(db, memory, title=text, content=text)
    return Saved(memory=memory, outcome="updated")


def _update_summary(workspace: Workspace, memory: Memory, changes: Json) -> Saved:
    db = workspace.db
    if changes.keys() & {"topic_key", "type", "scope"}:
        raise InvalidInput(f"#{memory.id} is a summary. Only its title and content can change.")
    was_missing = summaries.missing(json.loads(memory.sections))
    rewritten = changes.get("content", memory.content).strip() != memory.content
    if rewritten:
        found = handoffs.parse(memory.kind, db.clean(limits.within(limits.CONTENT, "summary", changes["content"])))
        changes = {"title": summaries.title(_not_empty(found)), "sections": found} | changes
    session = sessions.find(db, memory.session_id or "")
    is_own = session is not None and session.id == workspace.caller.session_id
    if session and is_own:
        checkpoint.checkpoint(db, session, seconds=10, live=workspace.checkout)
    with db.write():
        memory = memories.get(db, memory.id)  # again, now that the lock is held
        memories.change(db, memory, **changes, updated_at=now())
        if memory.kind != "summary":
            return Saved(memory=memory, outcome="updated")
        missing = summaries.missing(json.loads(memory.sections))
        if session and rewritten and not missing:
            sessions.refresh(db, session)
            if is_own and (was_missing or session.request in (Request.ASKED, Request.INSISTED)):
                _completed(workspace, session)
            elif was_missing:  # completed by someone else, who may not know what the record has seen since
                sessions.summarised(db, session)
    return Saved(memory=memory, outcome="updated", missing=missing)


def delete(db: Database, id: int) -> None:
    with db.write():
        memory = memories.get(db, id)
        memories.change(db, memory, deleted_at=now())
        closing.follow_deletion(db, memory)
        if memory.kind == "automatic":  # what its session does next starts a new record
            sessions.record_erased(db, memory.session_id or "")


def restore(db: Database, id: int) -> Memory:
    with db.write():
        memory = memories.get(db, id, deleted=True)
        if not memory.deleted_at:
            raise InvalidInput(f"Memory #{id} is not deleted. `engram-hook show {id}` shows it.")
        key = memory.topic_key
        if key and memories.with_key(db, memory.project_id, memory.scope, memory.type, key):
            key = None
        memories.change(db, memory, deleted_at=None, topic_key=key)
        closing.follow_deletion(db, memory)
    return memory


def _not_empty(found: Sections) -> Sections:
    if not any(found.values()):
        raise InvalidInput("The summary is empty. Give at least goal, accomplished and next_steps.")
    return found


def save_summary(workspace: Workspace, content: str, arguments: dict[str, str], continues: Sequence[object]) -> Saved:
    db = workspace.db
    # One by one, so that a <private> left open takes no other section with it.
    content = db.clean(content)
    text, found = summaries.compose(content, {name: db.clean(given) for name, given in arguments.items()})
    _not_empty(found)
    session = resolver.session_to_summarise(workspace)
    # What the transcript holds now came before this summary.
    checkpoint.checkpoint(db, session, seconds=10, live=workspace.checkout)
    asker = Asker()
    closing.bring_up_to_date(workspace, asker, besides=session.id)
    with db.write():
        sessions.refresh(db, session)
        if summaries.missing(found) and summaries.is_compaction(content):
            return _save_compaction(workspace, session, text)
        saved = _write_summary(workspace, session, text, found)
        if not saved.missing:
            _completed(workspace, session)
        sessions.active(db, session, now(), Importance.WORK, resolver.position(_checkout(workspace, session)))
        continued, saved.problems = _continued(workspace, continues, saved.memory)
        outcome = tracking.track(db, session.id, asker, continued)
        saved.closed = _named(saved.memory, outcome.left, State.DONE)
        saved.set_aside = _named(saved.memory, outcome.left, State.ASIDE)
        if outcome.resembles:
            saved.similar = memories.get(db, outcome.resembles, deleted=True)
    index.refresh(db)  # so that a long session's turns are not all left to the next search
    return saved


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


def _completed(workspace: Workspace, session: Session) -> None:
    """The session's summary is complete, and covers all that came before it."""
    checkpoint.start_again(workspace.db, session)
    compactions.retire(workspace.db, session)
    sessions.summarised(workspace.db, session)


def _save_compaction(workspace: Workspace, session: Session, text: str) -> Saved:
    text = hosts.get(session.host).compaction_text(text)
    memory = compactions.store(workspace.db, session, text, _checkout(workspace, session).root, confirmed=True)
    if memory is None:
        raise InvalidInput("That compaction summary was deleted for good. Write a summary of your own.")
    sessions.summarised(workspace.db, session)
    return Saved(memory=memory, outcome="saved")


def _write_summary(workspace: Workspace, session: Session, content: str, found: Sections) -> Saved:
    db, title, missing = workspace.db, summaries.title(found), summaries.missing(found)
    fields = _fingerprints(workspace, content) | {"sections": found, "updated_at": now()}
    if earlier := memories.of_session(db, session.id, "summary"):
        if not found.get("Goal") and not earlier[0].deleted_at:
            title = earlier[0].title
        memories.change(db, earlier[0], title=title, content=content, deleted_at=None, **fields)
        return Saved(memory=earlier[0], outcome="updated", missing=missing)
    memory = memories.add(db, session.project_id, "summary", title, content, session_id=session.id, **fields)
    return Saved(memory=memory, outcome="saved", missing=missing)
