"""SessionEnd: checkpoint and mark the end. It gets 1.5 seconds, and nothing depends on it running."""

from engram_hooks.events import Reply
from engram_hooks.journal import backlog
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.store import sessions


def handle(run: HookRun) -> Reply:
    with run.enter(wherever=True) as (workspace, session):
        sessions.ended(workspace.db, session, run.event.ending)
        backlog.read_if_grown(workspace.db, session, seconds=0.6, live=workspace.checkout)
    return Reply(outcome=run.event.ending)
