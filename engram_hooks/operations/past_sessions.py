"""What a person looks at: the next briefing, the list of sessions, and one session by its id."""

from typing import NamedTuple

from engram_hooks import config
from engram_hooks.briefing.briefing import Briefing
from engram_hooks.errors import InvalidInput, MemoryOff
from engram_hooks.files import Json
from engram_hooks.journal import backlog, record_text
from engram_hooks.operations import context
from engram_hooks.project import git_process, resolver
from engram_hooks.project.resolver import Caller
from engram_hooks.protocol.periods import Period
from engram_hooks.protocol.text import age, iso, printable
from engram_hooks.store import by_date, connection, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.work import handoff
from engram_hooks.work.handoff import Handoff

_SHORT_ID = 8


@git_process.allowance(git_process.IN_THE_BACKGROUND)
def next_briefing() -> tuple[str, Briefing]:
    """The project's name, and what a session that started here now would be told. Nothing is changed."""
    with connection.connect(config.load(), dry_run=True) as db:
        workspace = resolver.resolve(db, Caller(folder="."), create=True)
        told_nothing = "Memory is off here, so the next session would be told nothing."
        if off := resolver.turned_off_by(workspace):
            raise MemoryOff(f"{told_nothing} {resolver.how_to_turn_on(off, workspace.project)}")
        if db.config.disable:
            raise MemoryOff(f"{told_nothing} See `engram-hook config`.")
        return workspace.project.name, context.brief(workspace, seconds=context.AT_START)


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
        backlog.read_if_grown(db, session, seconds=context.ON_REQUEST)
        host = handoff.host_title(session)
        facts = [projects.get(db, session.project_id).name, host, session.branch, age(now() - session.active_at)]
        heading = f"Session {session.id}: {', '.join(filter(None, facts))}, {handoff.ending(session)}"
        parts = [record_text.with_content(db, part) for part in handoff.every_part(db, session)]
        return ShownSession(id=session.id, heading=heading, handoff=parts)

    return connection.read(config.load(), found)


def handoff_of(session_id: str) -> int:
    with connection.connect(config.load()) as db:
        session = resolver.session_starting_with(db, session_id)
        backlog.read_if_grown(db, session, seconds=context.ON_REQUEST)
        if found := handoff.load(db, session):
            return found.parts[0].id
    raise InvalidInput("That session left no handoff, so there is nothing to close.")


def _caught_up(db: Database, name: str | None) -> Project | None:
    if project := resolver.named_or_here(db, name):
        backlog.catch_up(db, project.id, seconds=context.ON_REQUEST)
    return project


def recent_sessions(project: str | None, *, everywhere: bool, limit: int, period: Period | None) -> list[Json]:
    def listed(db: Database) -> list[Json]:
        chosen = _caught_up(db, project)
        if not (everywhere or chosen):
            return []
        project_id = chosen.id if chosen and not everywhere else None
        if period:
            ids = by_date.session_ids(db, period, project_id)[:limit]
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
