"""Reading one memory whole, with what has happened since it was saved."""

import os
from contextlib import suppress

from engram_hooks import hosts
from engram_hooks.briefing import memory_lines
from engram_hooks.errors import MemoryOff
from engram_hooks.journal import record_text
from engram_hooks.journal.record import Record
from engram_hooks.project import drift, git, resolver
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import notes
from engram_hooks.protocol.journal import CHANGES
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
    return record_text.with_content(workspace.db, memory)


def timeline(workspace: Workspace, id: int, before: int, after: int) -> list[Memory]:
    memory = get(workspace, id)
    if resolver.hidden(workspace, [memory.project_id]):
        return [memory]
    around = memories.around(workspace.db, memory, before, after)
    return [record_text.with_content(workspace.db, each) for each in around]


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


def resume_command(workspace: Workspace, memory: Memory) -> str:
    session = sessions.find(workspace.db, memory.session_id or "")
    if session is None or memory.kind not in notes.HANDOFF_TYPES:
        return ""
    host = hosts.get(session.host)
    with suppress(OSError):  # the transcript cannot be read, by the host either
        if transcript := host.locate(session.transcript):
            return host.resume_command(transcript, session.id, session.root)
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
    is_covered = memory.kind == "automatic" and memory.id not in [part.id for part in found.parts]
    if (is_covered or memory.standing == Outdated.PAST) and (newer := found.parts[0]).id != memory.id:
        return f"The session's newer account is #{newer.id} ({memory_lines.NAMES[newer.kind]})."
    if continuing.is_wholly_continued(db, memory):
        return f"A later summary continues this work, and #{continuing.Newest(db).of(memory.id)} is the newest."
    lines = _what_was_closed(db, memory)
    is_in_the_handoff = memory.kind != "automatic" and memory.id in [part.id for part in found.parts]
    if found.record and is_in_the_handoff and found.record.last_at(*CHANGES) > memory.updated_at:
        lines.append(f"Work came after this, and #{found.record.id} has it whole:")
        lines += _later_work(found.record, memory.updated_at)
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


def _later_work(record: Record, since: float) -> list[str]:
    lines = [record_text.person(record.last_turn.request, _LONGEST_QUOTED)]
    lines += [line for check in record.checks if check.at > since for line in record_text.check(record, check)]
    lines += [f"Changed: {record_text.file(each)}" for each in record.files[-_MOST_LISTED:] if each.at > since]
    lines += [f"Commit: {record_text.commit(each)}" for each in record.commits[-_MOST_LISTED:] if each.at > since]
    return [f"  {line}" for line in lines]
