"""SessionStart: pin the project, catch up on sessions that ended badly, and brief the model."""

import os
from contextlib import suppress

from engram_hooks.briefing import briefing
from engram_hooks.capture import backlog
from engram_hooks.events import Reply, Start
from engram_hooks.files import remove
from engram_hooks.lifecycle import faults
from engram_hooks.lifecycle.visit import Excluded, Visit, enter
from engram_hooks.project import git, identity
from engram_hooks.protocol.text import units
from engram_hooks.store import projects, sessions
from engram_hooks.store.database import Database, now, store_path
from engram_hooks.store.sessions import Session

_WELCOME = "engram-hooks: memory is on. The next session here will be briefed on this one."


def handle(visit: Visit) -> Reply:
    start = visit.event.start
    with visit.session() as (db, session):
        _adopt_missed(visit, db)
        behind = not backlog.catch_up(db, session.project_id, 0.7, besides=session.id)
        since, known = (0.0, ()) if start in (Start.NEW, Start.CLEARED) else _carry_on(visit, db, session)
        project, started = projects.get(db, session.project_id), now()
        brief = briefing.brief(
            db, project, visit.work_tree(session), reader=session.id, known=known, since=since, behind=behind
        )
        visit.explain(f"briefing: {units(brief.text)} of {visit.config.briefing_budget} units")
        visit.explain(f"the budget dropped: {'; '.join(brief.dropped) or 'nothing'}")
        with db.write():
            if visit.is_repeat(db, session, (brief.text, session.progress)):
                return Reply(outcome="delivered twice")
            sessions.update(db, session, briefed_at=started, behind=behind, ending="")
        first = not brief.loaded and sessions.is_first(db, session.id)
    notice = f"engram-hooks: loaded {brief.loaded}." if brief.loaded and start is not Start.COMPACTED else ""
    notice = _WELCOME if first and start is Start.NEW else notice
    return Reply(outcome="briefed" if brief.loaded else "nothing to tell", context=brief.text, notice=notice)


def despite_fault(visit: Visit) -> str:
    """The briefing from what can still be read, as when another process holds the write lock."""
    event = visit.event
    if (
        event.start in (Start.RESUMED, Start.FORKED)
        or event.agent_type
        or not os.path.exists(store_path(visit.config.home))
    ):
        return ""
    with visit.connect() as db:
        project = identity.find(db, event.folder)
        if project is None or project.off:
            return ""
        return briefing.brief(db, project, git.discover(event.folder), reader=event.session_id).text


def _adopt_missed(visit: Visit, db: Database) -> None:
    for path, lost in ({} if visit.dry_run else faults.missed(visit.config.home)).items():
        with suppress(Excluded):
            enter(
                db,
                lost["session_id"],
                lost["folder"],
                lost["transcript"],
                lost["attended"],
                lost["agent_type"],
                lost["at"],
            )
        remove(path)


def _carry_on(visit: Visit, db: Database, session: Session) -> tuple[float, tuple[str, ...]]:
    """For a conversation that already has a past: when it was last briefed, and the sessions whose work it holds."""
    from engram_hooks.capture.checkpoint import checkpoint
    from engram_hooks.capture.record import Progress

    event = visit.event
    checkpoint(db, session, 0.3)
    if event.start not in (Start.RESUMED, Start.FORKED):
        return 0.0, ()
    with db.write():  # it has a new server, so old failures say nothing
        sessions.refresh(db, session)
        progress = Progress(session.progress)
        progress.tool_failed = False
        sessions.update(db, session, tool_down=0, progress=progress.dump())
    parent = sessions.find(db, progress.parent)
    if parent is None and event.start is Start.FORKED:
        # A fork's transcript does not exist yet. The payload says only how long ago its parent last answered.
        parent = sessions.nearest(db, session.project_id, now() - event.idle_seconds, besides=session.id)
    if parent is None:
        return session.briefed_at, (session.id,)
    return session.briefed_at or parent.briefed_at, (session.id, parent.id)
