"""Correcting, hiding and restoring a stored memory, and withdrawing a rule or bringing it back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.journal import catch_up, checkpoint, record_text
from engram_hooks.library import lookup, notes, summaries
from engram_hooks.library.notes import Saved, files_named, refuse_promoted, with_the_docs
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import closings, memories, projects, rules, sessions, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import GateStage
from engram_hooks.text import limits, note_format, summary_format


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
            never_had = note_format.missing_parts(memory.content, memory.type)
            note_format.checked_content(changes["content"], after["type"], excused=never_had)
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
    text = note_format.checked_title(changes.get("content") or changes.get("title", ""))
    with db.write():
        memory = memories.get(db, memory.id)  # again, now that the lock is held
        memory = memories.change(db, memory, by, title=text, content=text)
    return Saved(memory=memory, outcome="updated")


def _update_summary(workspace: Workspace, memory: Memory, changes: Json) -> Saved:
    db = workspace.db
    if changes.keys() & {"topic_key", "type", "scope"}:
        raise InvalidInput(f"#{memory.id} is a summary. Only its title and content can change.")
    was_missing = step_lists.missing_sections(db, memory)
    rewritten = changes.get("content", memory.content).strip() != memory.content
    if rewritten:
        found = summary_format.parse(
            memory.kind, db.clean(limits.within(limits.CONTENT, "summary", changes["content"]))
        )
        title = summary_format.title(summaries.not_empty(found))
        is_carried = not found.get("Goal") and step_lists.carried_over(db, memory, ["Goal"])
        changes = {"title": memory.title if is_carried else title, "sections": found} | changes
    session = sessions.find(db, memory.session_id or "")
    is_own = session is not None and session.id == workspace.caller.session_id
    if session and is_own:
        checkpoint.checkpoint(db, session, seconds=10, live=workspace.checkout)
    catch_up.before_open_work(db, memory.project_id)
    with db.write():
        memory = memories.get(db, memory.id)  # again, now that the lock is held
        old_steps = _next_steps(memory)
        memory = memories.change(db, memory, workspace.caller.session_id, **changes, updated_at=now())
        if memory.kind != "summary":
            return Saved(memory=memory, outcome="updated")
        if _next_steps(memory) not in ("", old_steps):
            step_lists.correct(db, memory.id, summary_format.steps(_next_steps(memory)))
        missing = step_lists.missing_sections(db, memory)
        if session and rewritten and not missing:
            sessions.refresh(db, session)
            if is_own and (was_missing or session.gate_stage in (GateStage.ASKED, GateStage.INSISTED)):
                summaries.completed(workspace, session)
                step_lists.restate(db, memory.id)
            elif was_missing:  # completed by someone else, who may not know what the record has seen since
                sessions.summarised(db, session)
    return Saved(memory=memory, outcome="updated", missing=missing)


def _next_steps(summary: Memory) -> str:
    return str(json.loads(summary.sections).get("Next Steps", ""))


def delete(db: Database, id: int) -> None:
    catch_up.before_open_work(db, memories.get(db, id).project_id)
    with db.write():
        closings.link_around(db, id)
        memories.change(db, memories.get(db, id), deleted_at=now())


def restore(db: Database, id: int) -> Memory:
    catch_up.before_open_work(db, memories.get(db, id, deleted=True).project_id)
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
        closings.unlink_around(db, id)
    return record_text.with_content(db, memory)


@contextmanager
def noting_rule_changes(workspace: Workspace, memory: Memory) -> Iterator[None]:
    """Around a change to any memory. It is news if it sets, rewords or withdraws a rule."""

    def as_a_rule(memory: Memory) -> str:
        return rules.text(memory) if rules.is_in_force(workspace.db, memory) else ""

    before = as_a_rule(memory)
    yield
    if as_a_rule(memories.get(workspace.db, memory.id, deleted=True)) != before:
        notes.tell_the_person(workspace, memory)


def withdraw_rule(workspace: Workspace, id: int) -> Memory:
    rule = _rule(workspace, id)
    if not rule.deleted_at:
        with noting_rule_changes(workspace, rule):
            rule = memories.change(workspace.db, rule, deleted_at=now())
    return rule


def bring_back_rule(workspace: Workspace, id: int) -> Memory:
    db, rule = workspace.db, _rule(workspace, id)
    if rules.is_in_force(db, rule):
        return rule
    if rule.deleted_at:
        rule = restore(db, id)
    if rule.standing == Outdated.WAITING:  # it keeps its date, by which the newer of two rules wins
        rule = memories.change(db, rule, standing=rules.standing_in_force(rule))
    else:
        rule = memories.change(db, rule, standing=rules.standing_in_force(rule), updated_at=now())
    if not rules.is_in_force(db, rule):
        raise InvalidInput(f"#{id} comes from a scripted run, which sets no rule. Save it again as a preference.")
    notes.tell_the_person(workspace, rule)
    return rule


def _rule(workspace: Workspace, id: int) -> Memory:
    memory = lookup.get(workspace, id, deleted=True)
    if not rules.is_rule(memory):
        raise InvalidInput(f"#{id} is not a rule. `engram-hook list` shows which are.")
    if memory.project_id != workspace.project.id and memory.scope != "personal":
        raise InvalidInput(f"#{id} belongs to another project, {projects.get(workspace.db, memory.project_id).name}.")
    notes.refuse_promoted(memory)
    return memory
