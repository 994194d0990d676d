"""Catching up on the project's other sessions, and then briefing: for SessionStart, `mem_context` and `context`."""

from engram_hooks import config
from engram_hooks.briefing import briefing
from engram_hooks.briefing.briefing import Briefing, BriefingRequest
from engram_hooks.briefing.overview import Known
from engram_hooks.errors import MemoryOff
from engram_hooks.hosts.events import Start
from engram_hooks.journal import catch_up
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.journal.checkpoint import checkpoint
from engram_hooks.project import git, resolver
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import connection, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session

AT_START = 0.7  # seconds for catching up
ON_REQUEST = 2.0


def brief(
    workspace: Workspace,
    *,
    seconds: float,
    start: Start = Start.NEW,
    idle_seconds: float = 0,
    scope: str | None = None,
    lead: str = "",
) -> Briefing:
    db, reader = workspace.db, workspace.caller.session_id
    behind = not catch_up.before_open_work(db, workspace.project.id, seconds, besides=reader)
    known = Known()
    if workspace.session and start not in (Start.NEW, Start.CLEARED):
        checkpoint(db, workspace.session, seconds=0.3)
        if start in (Start.RESUMED, Start.FORKED):
            sessions.server_reached(db, workspace.session)
            known = _known(db, workspace.session, start, idle_seconds)
    project, checkout = workspace.project, resolver.checkout_of(workspace)
    request = BriefingRequest(project, checkout, reader, known=known, lead=lead, scope=scope, behind=behind)
    return briefing.brief(db, request)


def _known(db: Database, session: Session, start: Start, idle_seconds: float) -> Known:
    parent = sessions.find(db, Bookmark(session.bookmark).parent)
    if parent is None and start is Start.FORKED:
        # A fork's transcript does not exist yet. The payload says only how long ago its parent last answered.
        parent = sessions.nearest(db, session.project_id, now() - idle_seconds, besides=session.id)
    if parent is None:
        return Known(until=session.briefed_at, sessions=(session.id,), heard_rules=session.heard_rules)
    told = session if session.briefed_at else parent
    return Known(until=told.briefed_at, sessions=(session.id, parent.id), heard_rules=told.heard_rules)


@git.time_limit(git.IN_THE_BACKGROUND)
def next_briefing() -> tuple[str, Briefing]:
    """The project's name, and what a session that started here now would be told. Nothing is changed."""
    with connection.connect(config.load(), dry_run=True) as db:
        workspace = resolver.resolve(db, Caller(folder="."), create=True)
        told_nothing = "Memory is off here, so the next session would be told nothing."
        if off := resolver.turned_off_by(workspace):
            raise MemoryOff(f"{told_nothing} {resolver.how_to_turn_on(off, workspace.project)}")
        if db.config.disable:
            raise MemoryOff(f"{told_nothing} See `engram-hook config`.")
        return workspace.project.name, brief(workspace, seconds=AT_START)
