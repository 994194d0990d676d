"""SessionStart: pin the project, catch up on sessions that ended badly, and brief the model."""

import os
import shlex
from contextlib import suppress

from engram_hooks.briefing import briefing
from engram_hooks.errors import Excluded
from engram_hooks.files import remove
from engram_hooks.hooks import faults, hook_run, rule_notices
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Reply, Start
from engram_hooks.library import context
from engram_hooks.project import resolver
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import folder, memories, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import printable, units

_WELCOME = "engram-hooks: memory is on. The next session here will be briefed on this one."
_NOT_IMPORTED = "engram-hooks: this repository has memories from Engram. `engram-hook import {}` brings them in."
_STORE_MISSING = "engram-hooks: the store had gone missing. `engram-hook repair` brings its backup back."


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        if not run.dry_run:
            _adopt_missed(workspace.db)
        return brief(run, workspace, session, run.event.start)


def brief(run: HookRun, workspace: Workspace, session: Session, start: Start, lead: str = "") -> Reply:
    db, began = workspace.db, now()
    told = context.brief(
        workspace, seconds=context.AT_START, start=start, idle_seconds=run.event.idle_seconds, lead=lead
    )
    run.explain(f"briefing: {units(told.text)} of {run.config.briefing_budget} units")
    run.explain(f"the budget dropped: {'; '.join(told.dropped) or 'nothing'}")
    with db.write():
        if run.is_repeat(db, session, (told.text, session.bookmark)):
            return Reply(outcome="delivered twice")
        sessions.briefed(db, session, began, told.behind, list(told.quoted))
        sessions.heard(db, session, told.heard_rules or {})
        notices = []
        if start is not Start.COMPACTED:
            notices += [*rule_notices.at_a_start(db, session, told), _offer_to_import(workspace, session)]
    if not told.notice:
        notices.insert(0, _greeting(db, session, start))
    elif start is not Start.COMPACTED:
        notices.insert(0, printable(f"engram-hooks: {told.notice}"))
    if start is Start.RESUMED:
        notices.append(hook_run.taint_notice(session))
    outcome = "briefed" if told.notice else "nothing to tell"
    return Reply(outcome=outcome, context=told.text, notice="\n".join(filter(None, notices)))


def _greeting(db: Database, session: Session, start: Start) -> str:
    """For the first session of a store."""
    if start is not Start.NEW or not sessions.is_first(db, session.id):
        return ""
    if folder.unmerged(db.config.home):
        return _STORE_MISSING
    return _WELCOME


def _offer_to_import(workspace: Workspace, session: Session) -> str:
    """Once for a project that has Engram's sync folder."""
    db, project = workspace.db, workspace.project
    sync_folder, flag = os.path.join(session.root, ".engram"), f"import offered in {project.uid}"
    if not (session.attended and os.path.isfile(os.path.join(sync_folder, "manifest.json"))) or db.flag(flag):
        return ""
    db.set_flag(flag, 1)
    if memories.has_any_from_upstream(db, project.id):
        return ""

    return printable(_NOT_IMPORTED.format(shlex.quote(sync_folder)))


def despite_fault(run: HookRun) -> str:
    """The briefing from a copy in memory, as when the disk is full or another process holds the write lock."""
    event = run.event
    if event.start in (Start.RESUMED, Start.FORKED) or event.agent_type:
        return ""
    if not os.path.exists(folder.store_path(run.config.home)):
        return ""
    with HookRun(event, run.config, dry_run=True, explain=run.explain).enter() as (workspace, _):
        with suppress(Exception):  # the fault may lie in catching up
            return context.brief(workspace, seconds=context.AT_START).text
        request = briefing.BriefingRequest(
            project=workspace.project, checkout=resolver.checkout_of(workspace), reader=event.session_id
        )
        return briefing.brief(workspace.db, request).text


def _adopt_missed(db: Database) -> None:
    profile = db.profile
    for path, caller in faults.missed(db.config.home).items():
        with suppress(Excluded):
            resolver.enter(db, caller)
        remove(path)
    db.profile = profile
