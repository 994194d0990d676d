"""Saving a note, whichever door it comes through."""

from contextlib import suppress
from dataclasses import dataclass

from engram_hooks.briefing import note_lines
from engram_hooks.errors import InvalidInput, StoreError
from engram_hooks.files import Json
from engram_hooks.project import fingerprints, resolver
from engram_hooks.project.docs import docs_of
from engram_hooks.project.resolver import Workspace
from engram_hooks.search import ranking
from engram_hooks.store import index, matches, memories, rules
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.text import note_format, sections
from engram_hooks.work.open_work import Thread

_MOST_DECISIONS = 30  # the newest whose titles have one of its words


@dataclass
class Saved:
    """The result of a save."""

    memory: Memory
    outcome: str  # saved, updated or unchanged
    similar: Memory | None = None  # a note on the same subject
    docs: tuple[str, ...] = ()  # for a rule, a decision or a convention: the project's docs on its subject, quoted
    unread_docs: tuple[str, ...] = ()  # a sentence for each file of the docs that could not be read
    missing: tuple[str, ...] = ()  # the sections that keep a summary from being complete
    closed: tuple[str, ...] = ()  # what a summary's `closes` has closed, each as "#12 title" or "#12.2 text"
    set_aside: tuple[str, ...] = ()  # the open steps that its list has replaced and does not repeat
    problems: tuple[str, ...] = ()  # with what a summary said that it continues or closes
    steps: tuple[str, ...] = ()  # a summary's, each as "14.1 text"
    continued: tuple[int, ...] = ()  # the `#id` of each piece of work that a summary continues
    beside: tuple[Thread, ...] = ()  # another session's continuation of that same work, which stays open too
    still_open: tuple[Thread, ...] = ()  # the other open work, for a summary that did not say what it continues


def files_named(workspace: Workspace, text: str) -> Json:
    """Of the files that the text names, so that drift can be noticed later."""
    if workspace.checkout is None:
        return {"root": "", "files": "{}"}
    root = workspace.checkout.root
    return {"root": root, "files": fingerprints.named_files(workspace.db.clean(text), root, workspace.caller.folder)}


def save_note(workspace: Workspace, title: str, content: str, type: str, scope: str, key: str | None) -> Saved:
    if type == "preference":
        rules.refuse_if_too_long(title, content)
    return with_the_docs(workspace, _save(workspace, title, content, type, scope, key))


def with_the_docs(workspace: Workspace, saved: Saved) -> Saved:
    """So that its author sees a conflict or a repeat."""
    if saved.memory.project_id == workspace.project.id or saved.memory.scope == "personal":
        docs = docs_of(workspace)
        saved.docs = tuple(note_lines.docs_for_its_author(docs, saved.memory))
        if saved.outcome == "saved":
            with suppress(StoreError):  # the note is saved, whatever becomes of this
                note_lines.note_docs_as_seen(workspace.db, docs, saved.memory)
        saved.unread_docs = tuple(docs.unread)
    return saved


def _save(workspace: Workspace, title: str, content: str, type: str, scope: str, key: str | None) -> Saved:
    db, project_id = workspace.db, workspace.project.id
    note_format.checked_title(db.clean(title))
    fields = files_named(workspace, f"{title}\n{content}") | {"updated_at": now(), "standing": None}
    if workspace.session or not workspace.caller.by_hand:
        fields["session_id"] = resolver.session_of(workspace).id
    with db.write():
        if old := _note_to_update(db, project_id, title, content, type, scope, memories.clean_key(db, key)):
            refuse_promoted(old)
            if rules.is_in_force(db, old) and workspace.session and not workspace.session.attended:
                raise InvalidInput(f"That is rule #{old.id}, which is in force. A scripted run sets no rule.")
            revision, was_in_force = old.revision, rules.is_in_force(db, old)
            if key:
                fields["topic_key"] = key
            old = memories.change(db, old, workspace.caller.session_id, title=title, content=content, **fields)
            if rules.is_in_force(db, old) and (old.revision != revision or not was_in_force):
                tell_the_person(workspace, old)
            return Saved(memory=old, outcome="unchanged" if old.revision == revision else "updated")
        new = memories.add(db, project_id, "note", title, content, type=type, scope=scope, topic_key=key, **fields)
        if rules.is_in_force(db, new):
            tell_the_person(workspace, new)
    body = sections.without_labels(new.content)
    similar = ranking.resembling(db, new.title, body, matches.within(db, project_id), besides=new.id)
    similar = similar or _decision_reversed_by(db, new)
    with suppress(StoreError):  # the note is saved, whatever becomes of its vector
        similar = similar or ranking.resembling_in_meaning(db, new, body)
    return Saved(memory=new, outcome="saved", similar=similar)


def tell_the_person(workspace: Workspace, rule: Memory) -> None:
    """That the rule has changed, unless they changed it by hand."""
    if not workspace.caller.by_hand:
        with workspace.db.write():
            rules.add_news(workspace.db, rule, workspace.caller.session_id)


def _decision_reversed_by(db: Database, new: Memory) -> Memory | None:
    if new.type != "decision":
        return None
    where = matches.without_turns(matches.within(db, new.project_id, type=new.type))
    gist = note_format.gist(new.title, new.content)
    words = [index.title_term(word) for word in note_format.subject_words(gist)]
    if not words:
        return None
    ids = [match.id for match in matches.newest_with_most(db, words, least=1, where=where, limit=_MOST_DECISIONS)]
    earlier = (old for _, old in sorted(memories.with_ids(db, ids).items(), reverse=True) if old.id != new.id)
    return next(
        (old for old in earlier if note_format.may_replace(gist, note_format.gist(old.title, old.content))), None
    )


def _note_to_update(
    db: Database, project_id: int, title: str, content: str, type: str, scope: str, key: str | None
) -> Memory | None:
    """The note that has this key, or else the note that says the very same."""
    if key and (keyed := memories.with_key(db, project_id, scope, type, key)):
        return keyed
    wanted = db.clean(title).casefold().split()
    candidates = memories.with_text(db, project_id, db.clean(content))
    if (type, scope) == ("preference", "personal"):
        candidates += rules.personal_with_text(db, db.clean(content))
    for old in candidates:
        same = (old.type, old.scope, old.title.casefold().split()) == (type, scope, wanted)
        if same and not (key and old.topic_key and key != old.topic_key):
            return old
    return None


def refuse_promoted(memory: Memory) -> None:
    if memory.promoted_to:
        raise InvalidInput(f"#{memory.id} now lives in {memory.promoted_to}. Propose any change there.")
