"""Correcting, hiding and restoring a memory that is already stored."""

import json

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.journal import checkpoint
from engram_hooks.operations import open_threads, summary_saving
from engram_hooks.operations.note_saving import Saved, files_named, refuse_promoted, with_the_docs
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import handoffs, limits, lists, notes, summaries
from engram_hooks.store import carried, closings, memories, rules, sessions, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import GateStage


def update(workspace: Workspace, id: int, changes: Json) -> Saved:
    memory = memories.get(workspace.db, id)
    refuse_unchangeable(memory)
    if memory.kind == "instruction":
        return with_the_docs(workspace, _update_instruction(workspace.db, memory, changes, workspace.caller.session_id))
    if "content" in changes and memory.project_id == workspace.project.id:
        changes |= files_named(workspace, changes["content"])
    if memory.kind == "note":
        return with_the_docs(workspace, _update_note(workspace.db, id, changes, workspace.caller.session_id))
    return _update_summary(workspace, memory, changes)


def refuse_unchangeable(memory: Memory) -> None:
    refuse_promoted(memory)
    if memory.kind == "automatic":
        raise InvalidInput(f"#{memory.id} is an automatic record, rewritten from the transcript. Delete it instead.")


def _update_note(db: Database, id: int, changes: Json, by: str) -> Saved:
    with db.write():
        memory = memories.get(db, id)  # again, now that the lock is held
        after = memory._asdict() | changes
        if "content" in changes:
            never_had = notes.missing_parts(memory.content, memory.type)
            notes.checked_content(changes["content"], after["type"], excused=never_had)
        if after["type"] == "preference" and changes.keys() & {"title", "content", "type"}:
            rules.refuse_if_too_long(after["title"], after["content"])
        key = memories.clean_key(db, after["topic_key"])
        if key and changes.keys() & {"topic_key", "type", "scope"}:
            taken = memories.with_key(db, memory.project_id, after["scope"], after["type"], key)
            if taken and taken.id != id:
                raise InvalidInput(f"Note #{taken.id} already has that topic key, type and scope. Update that note.")
        memory = memories.change(db, memory, by, **changes, updated_at=now())
    return Saved(memory=memory, outcome="updated")


def _update_instruction(db: Database, memory: Memory, changes: Json, by: str) -> Saved:
    if changes.keys() & {"topic_key", "type", "scope"}:
        raise InvalidInput(f"#{memory.id} is an instruction. Only its text can change.")
    text = notes.checked_title(changes.get("content") or changes.get("title", ""))
    with db.write():
        memory = memories.get(db, memory.id)  # again, now that the lock is held
        memory = memories.change(db, memory, by, title=text, content=text)
    return Saved(memory=memory, outcome="updated")


def _update_summary(workspace: Workspace, memory: Memory, changes: Json) -> Saved:
    db = workspace.db
    if changes.keys() & {"topic_key", "type", "scope"}:
        raise InvalidInput(f"#{memory.id} is a summary. Only its title and content can change.")
    was_missing = carried.missing(db, memory)
    rewritten = changes.get("content", memory.content).strip() != memory.content
    if rewritten:
        found = handoffs.parse(memory.kind, db.clean(limits.within(limits.CONTENT, "summary", changes["content"])))
        title = summaries.title(summary_saving.not_empty(found))
        is_carried = not found.get("Goal") and carried.over(db, memory, ["Goal"])
        changes = {"title": memory.title if is_carried else title, "sections": found} | changes
    session = sessions.find(db, memory.session_id or "")
    is_own = session is not None and session.id == workspace.caller.session_id
    if session and is_own:
        checkpoint.checkpoint(db, session, seconds=10, live=workspace.checkout)
    open_threads.catch_up(db, memory.project_id)
    with db.write():
        memory = memories.get(db, memory.id)  # again, now that the lock is held
        old_steps = _next_steps(memory)
        memory = memories.change(db, memory, workspace.caller.session_id, **changes, updated_at=now())
        if memory.kind != "summary":
            return Saved(memory=memory, outcome="updated")
        if _next_steps(memory) not in ("", old_steps):
            step_lists.correct(db, memory.id, lists.steps(_next_steps(memory)))
        missing = carried.missing(db, memory)
        if session and rewritten and not missing:
            sessions.refresh(db, session)
            if is_own and (was_missing or session.gate_stage in (GateStage.ASKED, GateStage.INSISTED)):
                summary_saving.completed(workspace, session)
                step_lists.restate(db, memory.id)
            elif was_missing:  # completed by someone else, who may not know what the record has seen since
                sessions.summarised(db, session)
    return Saved(memory=memory, outcome="updated", missing=missing)


def _next_steps(summary: Memory) -> str:
    return str(json.loads(summary.sections).get("Next Steps", ""))


def delete(db: Database, id: int) -> None:
    open_threads.catch_up(db, memories.get(db, id).project_id)
    with db.write():
        closings.bridge(db, id)
        memories.change(db, memories.get(db, id), deleted_at=now())


def restore(db: Database, id: int) -> Memory:
    open_threads.catch_up(db, memories.get(db, id, deleted=True).project_id)
    with db.write():
        memory = memories.get(db, id, deleted=True)
        if not memory.deleted_at:
            raise InvalidInput(f"Memory #{id} is not deleted. `engram-hook show {id}` shows it.")
        key = memory.topic_key
        if key and memories.with_key(db, memory.project_id, memory.scope, memory.type, key):
            key = None
        if memory.kind == "automatic" and (later := memories.record_of(db, memory.session_id or "")):
            memory = memories.join_records(db, memory, later)
        memory = memories.change(db, memory, deleted_at=None, topic_key=key)
        closings.remove_bridge(db, id)
    return memory
