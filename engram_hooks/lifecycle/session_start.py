"""SessionStart: pin the project, catch up on sessions that ended badly, and brief the model."""

import os
from contextlib import suppress

from engram_hooks.briefing import briefing
from engram_hooks.errors import Excluded
from engram_hooks.events import Reply, Start
from engram_hooks.files import remove
from engram_hooks.lifecycle import faults
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.operations import context
from engram_hooks.project import git, identity, resolver
from engram_hooks.project.changes import Asker
from engram_hooks.protocol.text import printable, units
from engram_hooks.store import sessions
from engram_hooks.store.database import Database, now, store_path

_WELCOME = "engram-hooks: memory is on. The next session here will be briefed on this one."


def handle(run: HookRun) -> Reply:
    start = run.event.start
    with run.enter() as (workspace, session):
        db, began = workspace.db, now()
        if not run.dry_run:
            _adopt_missed(db)
        brief = context.brief(workspace, seconds=context.AT_START, start=start, idle_seconds=run.event.idle_seconds)
        run.explain(f"briefing: {units(brief.text)} of {run.config.briefing_budget} units")
        run.explain(f"the budget dropped: {'; '.join(brief.dropped) or 'nothing'}")
        with db.write():
            if run.is_repeat(db, session, (brief.text, session.bookmark)):
                return Reply(outcome="delivered twice")
            sessions.briefed(db, session, began, brief.behind, brief.thread)
        if not brief.loaded:
            is_welcome = start is Start.NEW and sessions.is_first(db, session.id)
            return Reply(outcome="nothing to tell", context=brief.text, notice=_WELCOME if is_welcome else "")
    if start is Start.COMPACTED:
        notice = ""
    else:
        notice = printable(f"engram-hooks: {brief.loaded}")
    return Reply(outcome="briefed", context=brief.text, notice=notice)


def despite_fault(run: HookRun) -> str:
    """The briefing from what can still be read, as when another process holds the write lock."""
    event = run.event
    if event.start in (Start.RESUMED, Start.FORKED) or event.agent_type:
        return ""
    if not os.path.exists(store_path(run.config.home)):
        return ""
    with run.connect() as db:
        project = identity.find(db, event.folder)
        if project is None or project.off:
            return ""
        occasion = briefing.Occasion(project=project, checkout=git.discover(event.folder), reader=event.session_id)
        return briefing.brief(db, occasion, Asker()).text


def _adopt_missed(db: Database) -> None:
    for path, caller in faults.missed(db.config.home).items():
        with suppress(Excluded):
            resolver.enter(db, caller)
        remove(path)
