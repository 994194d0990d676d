"""What a person looks at: the next briefing, the list of sessions, and the data of the view."""

import os

from engram_hooks import config
from engram_hooks.briefing import entries, handoff
from engram_hooks.briefing.briefing import Briefing
from engram_hooks.capture import backlog
from engram_hooks.errors import InvalidInput, MemoryOff
from engram_hooks.operations import context
from engram_hooks.project import drift, git, resolver
from engram_hooks.project.resolver import Caller
from engram_hooks.protocol.text import age, iso
from engram_hooks.store import memories, projects, sessions
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.values import Json


def next_briefing() -> tuple[str, Briefing]:
    """The project's name, and what a session that started here now would be told. Nothing is changed."""
    with connect(config.load(), dry_run=True) as db:
        workspace = resolver.resolve(db, Caller(folder="."), create=True)
        if workspace.project.off or db.config.disable:
            if workspace.project.off:
                remedy = "`engram-hook on` turns it back on"
            else:
                remedy = "See `engram-hook config`"
            raise MemoryOff(f"Memory is off here, so the next session would be told nothing. {remedy}.")
        return workspace.project.name, context.brief(workspace, seconds=context.AT_START)


def full_session_id(prefix: str) -> str:
    with connect(config.load()) as db:
        return resolver.session_starting_with(db, prefix).id


def handoff_of(session_id: str) -> int:
    with connect(config.load()) as db:
        session = resolver.session_starting_with(db, session_id)
        backlog.read_if_grown(db, session, seconds=context.ON_REQUEST)
        if found := handoff.load(db, session):
            return found.parts[0].id
    raise InvalidInput("That session left no handoff, so there is nothing to close.")


def _caught_up(db: Database, name: str | None) -> Project | None:
    if project := resolver.named_or_here(db, name):
        backlog.catch_up(db, project.id, seconds=context.ON_REQUEST)
    return project


def recent_sessions(project: str | None, *, everywhere: bool, limit: int) -> list[Json]:
    with connect(config.load()) as db:
        chosen = _caught_up(db, project)
        if everywhere:
            recent = sessions.with_handoffs(db, None, limit)
        elif chosen:
            recent = sessions.with_handoffs(db, chosen.id, limit)
        else:
            return []
        return [
            {
                "id": session.id,
                "project": projects.get(db, session.project_id).name,
                "branch": session.branch,
                "active_at": iso(session.active_at),
                "age": age(now() - session.active_at),
                "ending": session.ending or "open or killed",
                "attended": session.attended,
                "memories": [part.id for part in found.parts],
                "title": found.parts[0].title,
                "next_steps": handoff.next_steps(db, found),
            }
            for session in recent
            if (found := handoff.load(db, session))
        ]


def view_data(project: str | None) -> Json:
    """Of every project, unless one is named."""
    with connect(config.load()) as db:
        here = _caught_up(db, project)
        with db.snapshot():
            data = _view_data(db, here.id if here and project else None)
    return data | {"current": here.name if here else ""}


def _view_data(db: Database, only: int | None) -> Json:
    names = {project.id: project.name for project in projects.every(db)}
    notes: list[Json] = []
    parts: dict[str | None, list[Json]] = {}
    for memory in memories.live(db, only):
        item = _viewed(db, memory) | {"project": names[memory.project_id]}
        if memory.kind in ("note", "instruction"):
            notes.append(item)
        else:
            parts.setdefault(memory.session_id, []).append(item)
    timeline = [
        {
            "project": names[session.project_id],
            "branch": session.branch,
            "at": session.active_at,
            "ending": handoff.ending(session),
            "scripted": not session.attended,
            "title": found.parts[0].title,
            "next": handoff.next_steps(db, found),
            "parts": parts[session.id][::-1],
        }
        for session in sessions.with_handoffs(db, only)
        if (found := handoff.load(db, session))
    ]
    return {"at": now(), "sessions": timeline, "notes": notes}


def _viewed(db: Database, memory: Memory) -> Json:
    names_files = memory.files != "{}" and os.path.isdir(memory.root)
    return {
        "id": memory.id,
        "label": entries.label(memory),
        "personal": memory.scope == "personal",
        "title": memory.title,
        "content": memory.content,
        "key": memory.topic_key,
        "at": memory.updated_at,
        "promoted": memory.promoted_to,
        "drift": drift.of_files(memory, git.Checkout(root=memory.root)) if names_files else {},
        "revisions": [entries.revision(old) for old in memories.revisions(db, memory.id)],
    }
