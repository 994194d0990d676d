"""PreCompact: checkpoint, and steer the summariser. It never blocks, which would strand a full session."""

from engram_hooks.events import Reply
from engram_hooks.journal import backlog
from engram_hooks.lifecycle.hook_run import HookRun

STEERING = "Keep the goal, instructions, next steps and files. Omit <engram-memory>."


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        backlog.read_if_grown(workspace.db, session, seconds=1.5, live=workspace.checkout)
        if run.is_repeat(workspace.db, session, session.bookmark):
            return Reply(outcome="delivered twice")
    return Reply(outcome="checkpointed", context=STEERING)
