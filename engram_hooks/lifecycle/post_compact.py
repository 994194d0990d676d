"""PostCompact: store the compacted summary, which the payload or else the transcript has now."""

from engram_hooks import hosts
from engram_hooks.events import Reply
from engram_hooks.journal import backlog, compactions, hidden_values
from engram_hooks.lifecycle.hook_run import HookRun


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        # What is still unread may have sealed the session. A later read finds the summary in the transcript.
        is_read = backlog.read_if_grown(workspace.db, session, seconds=0.5, live=workspace.checkout)
        if not (is_read and run.event.compacted):
            return Reply(outcome="checkpointed")
        if not hosts.get(session.host).locate(session.transcript):
            return Reply(outcome="the session has no transcript, and so is not kept")
        root = run.work_tree(session).root
        with hidden_values.of_session(workspace.db, session):
            memory = compactions.store(workspace.db, session, run.event.compacted, root, confirmed=False)
    return Reply(outcome=f"stored #{memory.id}" if memory else "nothing to store")
