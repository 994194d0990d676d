"""The three hooks that only store what the transcript has so far."""

from engram_hooks import hosts
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Reply
from engram_hooks.journal import catch_up, compactions, session_secrets
from engram_hooks.store import sessions

STEERING = "Keep the goal, instructions, next steps and files. Omit <engram-memory>."


def pre_compact(run: HookRun) -> Reply:
    """Checkpoint, and steer the summariser. It never blocks, which would strand a full session."""
    with run.enter() as (workspace, session):
        catch_up.read_if_grown(workspace.db, session, seconds=1.5, live=workspace.checkout)
        if run.is_repeat(workspace.db, session, session.bookmark):
            return Reply(outcome="delivered twice")
    return Reply(outcome="checkpointed", context=STEERING)


def post_compact(run: HookRun) -> Reply:
    """Store the compacted summary, which the payload or else the transcript has now."""
    with run.enter() as (workspace, session):
        # What is still unread may have tainted the session. A later read finds the summary in the transcript.
        is_read = catch_up.read_if_grown(workspace.db, session, seconds=0.5, live=workspace.checkout)
        if not (is_read and run.event.compacted):
            return Reply(outcome="checkpointed")
        if not hosts.transcripts(session.host).locate(session.transcript):
            return Reply(outcome="the session has no transcript, and so is not kept")
        root = run.work_tree(session).root
        with session_secrets.of_session(workspace.db, session):
            memory = compactions.store(workspace.db, session, run.event.compacted, root, confirmed=False)
    return Reply(outcome=f"stored #{memory.id}" if memory else "nothing to store")


def session_end(run: HookRun) -> Reply:
    """Checkpoint and mark the end. It gets 1.5 seconds, and nothing depends on it running."""
    with run.enter(wherever=True) as (workspace, session):
        sessions.ended(workspace.db, session, run.event.ending)
        catch_up.read_if_grown(workspace.db, session, seconds=0.6, live=workspace.checkout)
    return Reply(outcome=run.event.ending)
