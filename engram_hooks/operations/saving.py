"""The rules for writing notes and summaries, whichever door they come through."""

from engram_hooks import gate, hosts
from engram_hooks.capture import checkpoint, compactions
from engram_hooks.capture.record import Progress
from engram_hooks.errors import InvalidInput
from engram_hooks.project import drift, git
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import limits, notes, sections, summaries
from engram_hooks.store import memories, search, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Session
from engram_hooks.values import Json, Value


class Saved(Value):
    """The result of a save."""

    memory: Memory
    outcome: str  # saved, updated or unchanged
    similar: Memory | None = None  # another note that says nearly the same
    missing: tuple[str, ...] = ()  # the sections that keep a summary from being complete


class Place(Value):
    """Where something is being written from."""

    project: Project
    checkout: Checkout | None  # None when the project's files are elsewhere
    folder: str
    session: Session | None


def _anchor(db: Database, place: Place, text: str) -> Json:
    if place.checkout is None:
        return {"root": "", "files": "{}"}
    root = place.checkout.root
    return {"root": root, "files": drift.named_files(db.clean(text), root, place.folder)}


def save_note(db: Database, place: Place, title: str, content: str, type: str, scope: str, key: str | None) -> Saved:
    fields = _anchor(db, place, f"{title}\n{content}") | {"updated_at": now()}
    if place.session:
        fields["session_id"] = place.session.id
    with db.write():
        stored_key = memories.clean_key(db, key)
        old = memories.with_key(db, place.project.id, scope, type, stored_key) if stored_key else None
        old = old or _same_note(db, place.project.id, title, content, type, scope, stored_key)
        if old is None:
            new = memories.add(
                db, place.project.id, "note", title, content, type=type, scope=scope, topic_key=key, **fields
            )
        else:
            _refuse_promoted(old)
            revision = old.revision
            memories.change(db, old, title=title, content=content, topic_key=key or old.topic_key, **fields)
            return Saved(memory=old, outcome="unchanged" if old.revision == revision else "updated")
    body = sections.without_labels(new.content, "note")
    similar = search.resembling(db, new.title, body, search.within(place.project.id), besides=new.id)
    return Saved(memory=new, outcome="saved", similar=similar)


def _same_note(
    db: Database, project_id: int, title: str, content: str, type: str, scope: str, key: str | None
) -> Memory | None:
    wanted = db.clean(title).casefold().split()
    for old in memories.with_text(db, project_id, db.clean(content)):
        same = (old.type, old.scope, old.title.casefold().split()) == (type, scope, wanted)
        if same and not (key and old.topic_key and key != old.topic_key):
            return old
    return None


def _refuse_promoted(memory: Memory) -> None:
    if memory.promoted_to:
        raise InvalidInput(f"That note (#{memory.id}) now lives in {memory.promoted_to}. Propose the change there.")


def update(db: Database, place: Place, id: int, changes: Json) -> Saved:
    with db.write():
        memory = memories.get(db, id)
        _refuse_promoted(memory)
        if memory.kind == "automatic":
            raise InvalidInput(
                f"#{id} is an automatic record, which is rewritten from the transcript. Delete it instead."
            )
        if memory.kind != "note" and changes.keys() - {"title", "content"}:
            raise InvalidInput(f"#{id} is a summary. Only its title and content can change.")
        if "content" in changes:
            if memory.kind == "note":
                notes.checked_content(changes["content"])
            else:
                changes.setdefault("title", summaries.title(db.clean(_checked_summary(changes["content"]))))
            if memory.project_id == place.project.id:
                changes |= _anchor(db, place, changes["content"])
        after = vars(memory) | changes
        key = memories.clean_key(db, after["topic_key"])
        taken = memories.with_key(db, memory.project_id, after["scope"], after["type"], key) if key else None
        if taken and taken.id != id and changes.keys() & {"topic_key", "type", "scope"}:
            raise InvalidInput(f"Note #{taken.id} already has that topic key, type and scope. Update that one instead.")
        memories.change(db, memory, **changes, updated_at=now())
    return Saved(
        memory=memory, outcome="updated", missing=tuple(summaries.missing(memory.content)) * (memory.kind == "summary")
    )


def restore(db: Database, id: int) -> Memory:
    with db.write():
        memory = memories.get(db, id, deleted=True)
        if not memory.deleted_at:
            raise InvalidInput(f"Memory #{id} is not deleted. `engram-hook show {id}` shows it.")
        key = memory.topic_key
        taken = key and memories.with_key(db, memory.project_id, memory.scope, memory.type, key)
        memories.change(db, memory, deleted_at=None, topic_key=None if taken else key)
    return memory


def _checked_summary(content: str) -> str:
    if summaries.is_empty(limits.within(limits.CONTENT, "summary", content)):
        raise InvalidInput("The summary is empty. Give at least goal, accomplished and next_steps.")
    return content


def save_summary(db: Database, place: Place, session: Session, content: str) -> Saved:
    content = db.clean(_checked_summary(content))
    checkout = place.checkout or Checkout(root=session.root)
    # What the transcript holds now came before this summary.
    checkpoint.checkpoint(db, session, 10, place.checkout)
    with db.write():
        sessions.refresh(db, session)
        if summaries.is_compaction(content):
            text = hosts.get().compaction_text(content)
            memory = compactions.store(db, session, text, checkout.root, confirmed=True)
            if memory is None:
                raise InvalidInput("That compaction summary was deleted for good. Write a summary of your own.")
            gate.settle(db, session)
            return Saved(memory=memory, outcome="saved")
        saved = _write_summary(db, place, session, content)
        if not saved.missing:
            progress = Progress(session.progress)
            progress.summarised()
            progress.summary_unread = True
            sessions.update(db, session, progress=progress.dump())
            checkpoint.write_record(db, session, progress, checkout, now())
            compactions.retire(db, session)
            gate.settle(db, session)
        branch, head = git.position(checkout)
        sessions.update(
            db, session, weight=sessions.WORK, active_at=now(), root=checkout.root, branch=branch, head=head
        )
    return saved


def _write_summary(db: Database, place: Place, session: Session, content: str) -> Saved:
    fields = _anchor(db, place, content) | {"updated_at": now()}
    title, missing = summaries.title(content), tuple(summaries.missing(content))
    if earlier := memories.of_session(db, session.id, "summary"):
        memories.change(db, earlier[0], title=title, content=content, deleted_at=None, **fields)
        return Saved(memory=earlier[0], outcome="updated", missing=missing)
    memory = memories.add(db, session.project_id, "summary", title, content, session_id=session.id, **fields)
    return Saved(memory=memory, outcome="saved", missing=missing)
