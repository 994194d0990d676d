"""Reading one memory whole, with what has happened since it was saved."""

import os

from engram_hooks.briefing import memory_lines
from engram_hooks.errors import MemoryOff
from engram_hooks.project import drift, git, resolver
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import notes, record_text
from engram_hooks.store import carried, closings, memories, sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.work import continuing, handoff

_LONGEST_QUOTED = 300
_MOST_LISTED = 10


def get(workspace: Workspace, id: int, *, deleted: bool = False) -> Memory:
    memory = memories.get(workspace.db, id, deleted=deleted)
    if resolver.hidden(workspace, [memory.project_id]) and memory.scope != "personal":
        raise MemoryOff(f"#{id} belongs to a project for which memory is off.")
    return memory


def timeline(workspace: Workspace, id: int, before: int, after: int) -> list[Memory]:
    memory = get(workspace, id)
    if resolver.hidden(workspace, [memory.project_id]):
        return [memory]
    return memories.around(workspace.db, memory, before, after)


def drifted_files(workspace: Workspace, memory: Memory) -> dict[str, str]:
    if memory.project_id == workspace.project.id and workspace.checkout:
        return drift.of_files_anywhere(workspace.db, memory, GitQueries(workspace.checkout))
    if os.path.isdir(memory.root):
        return drift.of_files_anywhere(workspace.db, memory, GitQueries(git.discover(memory.root)))
    return {}


def moved_on(workspace: Workspace, memory: Memory) -> str:
    session = sessions.find(workspace.db, memory.session_id or "")
    is_handoff_here = memory.kind in notes.HANDOFF_TYPES and memory.project_id == workspace.project.id
    if session and workspace.checkout and is_handoff_here:
        return drift.of_position(session, workspace.checkout)
    return ""


def came_after(workspace: Workspace, memory: Memory) -> str:
    db = workspace.db
    if memory.kind in ("note", "instruction"):
        if memory.standing == Outdated.PAST:
            return "It was saved in turns that the person then rewound."
        return ""
    session = sessions.find(db, memory.session_id or "")
    found = session and handoff.load(db, session)
    if not found or not session:
        return ""
    if memory.standing == Outdated.PAST:
        summary = next((old for old in memories.of_session(db, session.id, "summary") if not old.deleted_at), None)
        if summary and memory.kind == "automatic":
            newer = summary
        else:
            newer = found.parts[0]
        if newer.id != memory.id:
            return f"The session's newer account is #{newer.id} ({memory_lines.NAMES[newer.kind]})."
    if continuing.is_wholly_continued(db, memory):
        return f"A later summary continues this work, and #{continuing.Newest(db).of(memory.id)} is the newest."
    lines = _what_was_closed(db, memory)
    if found.record_memory and memory.id in [part.id for part in found.parts] and handoff.is_overtaken(found, memory):
        lines += [f"Work came after this, and #{found.record_memory.id} has it whole:", *_later_work(found)]
    return "\n".join(lines)


def _what_was_closed(db: Database, memory: Memory) -> list[str]:
    closed = closings.closed_steps(db, memory.id)
    listed = step_lists.of_summary(db, memory.id)
    if listed is None or not listed.steps:
        return []
    if "" in closed:
        return ["This work has since been closed."]
    return [f"Since closed: {memory.id}.{number} {text}" for number, text in listed.steps.items() if text in closed]


def carried_over(workspace: Workspace, memory: Memory) -> dict[str, str]:
    if memory.kind != "summary":
        return {}
    found = carried.over(workspace.db, memory)
    listed = step_lists.of_summary(workspace.db, memory.id)
    if "Next Steps" in found and listed:  # only those that were still open
        found["Next Steps"] = "\n".join(f"{number}. {text}" for number, text in (listed.steps or {}).items()) or "None"
    return found


def _later_work(found: handoff.Handoff) -> list[str]:
    later = found.record
    lines = [*record_text.asked(later, _LONGEST_QUOTED), *record_text.checks(later.checks)]
    lines += [f"Changed: {record_text.file(change)}" for change in later.files[-_MOST_LISTED:]]
    lines += [f"Commit: {line}" for line in record_text.commits(later)[:_MOST_LISTED]]
    return [f"  {line}" for line in lines]
