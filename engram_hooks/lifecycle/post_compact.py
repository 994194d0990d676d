"""PostCompact: store the compacted summary, which exists only now."""

from engram_hooks import hosts
from engram_hooks.capture import compactions
from engram_hooks.events import Reply
from engram_hooks.lifecycle.hook_run import HookRun


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        # With no transcript, nothing else will ever confirm it.
        confirmed = not run.event.subagent and not hosts.get(session.host).locate(session.transcript)
        root = run.work_tree(session).root
        memory = compactions.store(workspace.db, session, run.event.compacted, root, confirmed=confirmed)
    return Reply(outcome=f"stored #{memory.id}" if memory else "nothing to store")
