"""Reading a memory or a session whole, with what has happened since, and listing past sessions."""

import os
from contextlib import suppress
from typing import NamedTuple

from engram_hooks import config, hosts
from engram_hooks.briefing import memory_lines
from engram_hooks.errors import InvalidInput, MemoryOff
from engram_hooks.files import Json
from engram_hooks.journal import catch_up, record_text
from engram_hooks.journal.record import Record
from engram_hooks.library import context
from engram_hooks.project import drift, git, resolver
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import closings, connection, matches, memories, projects, sessions, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.facts import CHANGES
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.projects import Project
from engram_hooks.text import note_format
from engram_hooks.text.periods import Period
from engram_hooks.text.strings import age, iso, printable
from engram_hooks.work import continuing, handoff
from engram_hooks.work.handoff import Handoff

_LONGEST_QUOTED = 300
_MOST_LISTED = 10

_SHORT_ID = 8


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
    is_handoff_here = memory.kind in note_format.HANDOFF_TYPES and memory.project_id == workspace.project.id
    if session and workspace.checkout and is_handoff_here:
        return drift.of_position(session, workspace.checkout)
    return ""


def resume_command(workspace: Workspace, memory: Memory) -> str:
    session = sessions.find(workspace.db, memory.session_id or "")
    if session is None or memory.kind not in note_format.HANDOFF_TYPES:
        return ""
    transcripts = hosts.transcripts(session.host)
    with suppress(OSError):  # the transcript cannot be read, by the host either
        if transcript := transcripts.locate(session.transcript):
            return transcripts.resume_command(transcript, session.id, session.root)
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
        newest = continuing.NewestContinuation(db).of(memory.id)
        return f"A later summary continues this work, and #{newest} is the newest."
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
    found = step_lists.carried_over(workspace.db, memory)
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


def full_session_id(prefix: str) -> str:
    return connection.read(config.load(), lambda db: resolver.session_starting_with(db, prefix).id)


def transcript_of(session_id: str) -> str:
    """Empty if no hook has run in that session."""
    session = connection.read(config.load(), lambda db: sessions.find(db, printable(session_id)))
    return session.transcript if session else ""


def short_id(db: Database, id: str) -> str:
    """Enough to tell it from every other, also when it starts with a word such as `manual-`."""
    length = _SHORT_ID + len("manual-") if id.startswith(("manual-", "engram-", "mcp-", "moved-")) else _SHORT_ID
    while length < len(id) and len(sessions.starting_with(db, id[:length])) > 1:
        length += 1
    return id[:length]


class ShownSession(NamedTuple):
    id: str
    heading: str
    handoff: list[Memory]


def session_named(reference: str) -> ShownSession | None:
    """None if the reference is a memory's number. A session's short id can be all digits too."""
    is_a_number = reference.lstrip("#").isdecimal()
    if is_a_number and (len(reference) < _SHORT_ID or reference.startswith("#")):
        return None

    def found(db: Database) -> ShownSession | None:
        if is_a_number and not sessions.starting_with(db, reference):
            return None
        session = resolver.session_starting_with(db, reference)
        catch_up.read_if_grown(db, session, seconds=context.ON_REQUEST)
        host = handoff.host_title(session)
        facts = [projects.get(db, session.project_id).name, host, session.branch, age(now() - session.active_at)]
        heading = f"Session {session.id}: {', '.join(filter(None, facts))}, {handoff.ending(session)}"
        parts = [record_text.with_content(db, part) for part in handoff.every_part(db, session)]
        return ShownSession(id=session.id, heading=heading, handoff=parts)

    return connection.read(config.load(), found)


def handoff_of(session_id: str) -> int:
    with connection.connect(config.load()) as db:
        session = resolver.session_starting_with(db, session_id)
        catch_up.read_if_grown(db, session, seconds=context.ON_REQUEST)
        if found := handoff.load(db, session):
            return found.parts[0].id
    raise InvalidInput("That session left no handoff, so there is nothing to close.")


def _caught_up(db: Database, name: str | None) -> Project | None:
    if project := resolver.named_or_here(db, name):
        catch_up.on_project(db, project.id, seconds=context.ON_REQUEST)
    return project


def recent_sessions(project: str | None, *, everywhere: bool, limit: int, period: Period | None) -> list[Json]:
    def listed(db: Database) -> list[Json]:
        chosen = _caught_up(db, project)
        if not (everywhere or chosen):
            return []
        project_id = chosen.id if chosen and not everywhere else None
        if period:
            ids = matches.sessions_in(db, period, project_id)[:limit]
            recent = list(filter(None, (sessions.find(db, id) for id in ids)))
        else:
            recent = sessions.with_handoffs(db, project_id, limit)
        return [
            {
                "id": session.id,
                "short_id": short_id(db, session.id),
                "project": projects.get(db, session.project_id).name,
                "host": handoff.host(session),
                "branch": session.branch,
                "active_at": iso(session.active_at),
                "age": age(now() - session.active_at),
                "ending": session.ending or "open or killed",
                "attended": session.attended,
                "memories": [part.id for part in found.parts],
                "title": handoff.title(found),
                "next_steps": _next_steps(db, found),
            }
            for session in recent
            if (found := handoff.load(db, session))
        ]

    return connection.read(config.load(), listed)


def _next_steps(db: Database, found: Handoff) -> str:
    """The newest statement of what is left to do."""
    for part in reversed(found.parts):
        if found.record and part.kind == "automatic":
            text = "\n".join(f"- {task}" for task in record_text.tasks(found.record.open_tasks(found.summarised_at)))
        else:
            sections = handoff.sections_of(db, part)
            text = sections.get("Next Steps") or sections.get("Pending Tasks", "")
        if text:
            return text
    return ""
