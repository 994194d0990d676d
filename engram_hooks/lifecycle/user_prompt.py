"""UserPromptSubmit: recall a few strong matches. Usually silent.

It also briefs a session that the person has moved to another project, or has come back to after working elsewhere.
"""

import os

from engram_hooks import config
from engram_hooks.events import Reply, Start
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.project.resolver import Workspace
from engram_hooks.search import recall
from engram_hooks.store import sessions, takeovers
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        sessions.reopened(workspace.db, session)
        if session.behind:
            from engram_hooks.capture import backlog

            backlog.carry_on(workspace.db, session, seconds=0.15)
        _record_prompt(run, workspace, session)
        if session.changed_project or _was_carried_on(workspace.db, session):
            from engram_hooks.lifecycle import session_start

            start = Start.NEW if session.changed_project else Start.RESUMED
            return session_start.brief(run, workspace, session, start)
        if not run.config.recall or config.excludes(run.config, run.event.agent_type):
            return Reply(outcome="recall is off")
        return _recall(run, workspace.db, session)


def _record_prompt(run: HookRun, workspace: Workspace, session: Session) -> None:
    """The first prompt comes before the transcript does, and a session may never have a transcript."""
    prompt = run.event.prompt
    if prompt and not prompt.startswith("/") and not os.path.exists(session.transcript):
        from engram_hooks.capture.checkpoint import checkpoint
        from engram_hooks.steps import Kind, Step

        request = Step(kind=Kind.REQUEST, text=prompt, detail=run.event.typed)
        with workspace.db.write():
            if not run.is_repeat(workspace.db, session, state=None):
                checkpoint(workspace.db, session, seconds=0.1, live=workspace.checkout, request=request)


def _was_carried_on(db: Database, session: Session) -> bool:
    """By another session, since this session last worked or was briefed."""
    since = max(session.active_at, session.briefed_at)
    if not (candidates := takeovers.candidates(db, session, since)):
        return False
    from engram_hooks.briefing import successors
    from engram_hooks.capture import backlog

    for id in candidates:  # each may have been killed, or be out of quota too
        if other := sessions.find(db, id):
            backlog.read_if_grown(db, other, seconds=0.1)
    return successors.of_session(db, session, since) is not None


def _recall(run: HookRun, db: Database, session: Session) -> Reply:
    subject = recall.subject_of(run.event.typed)
    if subject is None:
        return Reply(outcome="nothing to look for")
    cue = "a cue to recall" if subject.asked else "no cue"
    run.explain(f"{cue}; words: {' '.join(subject.words) or 'none'}")
    hits = recall.related(db, session.project_id, subject, session.id)
    if not hits:
        return Reply(outcome="no strong match")
    with db.write():
        sessions.refresh(db, session)
        text, ids = recall.render([hit for hit in hits if hit.id not in session.recalled])
        sessions.reminded(db, session, ids)
    return Reply(outcome=f"recalled {len(ids)}" if ids else "already recalled", context=text)
