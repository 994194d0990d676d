"""What a person looks at: the next briefing, the list of sessions, and the data of the view."""

import os
from collections.abc import Callable

from engram_hooks import config
from engram_hooks.briefing import entries, handoff
from engram_hooks.briefing.briefing import Briefing
from engram_hooks.capture import backlog
from engram_hooks.errors import InvalidInput, MemoryOff
from engram_hooks.files import private_opener
from engram_hooks.operations import context, reading
from engram_hooks.project import drift, git, resolver
from engram_hooks.project.resolver import Caller
from engram_hooks.protocol.text import age, iso
from engram_hooks.store import erase, memories, projects, sessions
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.folder import view_path
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.values import Json


def next_briefing() -> tuple[str, Briefing]:
    """The project's name, and what a session that started here now would be told. Nothing is changed."""
    with connect(config.load(), dry_run=True) as db:
        workspace = resolver.resolve(db, Caller(folder="."), create=True)
        told_nothing = "Memory is off here, so the next session would be told nothing."
        if off := resolver.turned_off_by(workspace):
            raise MemoryOff(f"{told_nothing} {resolver.how_to_turn_on(off, workspace.project)}")
        if db.config.disable:
            raise MemoryOff(f"{told_nothing} See `engram-hook config`.")
        return workspace.project.name, context.brief(workspace, seconds=context.AT_START)


def full_session_id(prefix: str) -> str:
    return reading.read(config.load(), lambda db: resolver.session_starting_with(db, prefix).id)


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
    def listed(db: Database) -> list[Json]:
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

    return reading.read(config.load(), listed)


def write_view(project: str | None, path: str | None, render: Callable[[Json], str]) -> str:
    """The page of every project, unless one is named. Returns where it is."""
    settings = config.load()
    if path:
        _write(path, render(reading.read(settings, lambda db: _view_of(db, project))))
        return path
    # An erasure removes the page in the data folder, and must not be followed by a page that was made before it.
    with connect(settings) as db:
        while True:
            erasures = erase.count(db)
            page = render(_view_of(db, project))
            with db.write():
                if erase.count(db) == erasures:
                    _write(view_path(settings.home), page)
                    return view_path(settings.home)


def _write(path: str, page: str) -> None:
    """In place: a temporary file that a kill left behind would keep the text where nobody looks for it."""
    with open(path, "wb", opener=private_opener) as file:
        file.write(page.encode())


def _view_of(db: Database, project: str | None) -> Json:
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
