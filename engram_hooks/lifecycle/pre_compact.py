"""PreCompact: checkpoint, and steer the summariser. It never blocks, which would strand a full session."""

from engram_hooks.capture import checkpoint
from engram_hooks.events import Reply
from engram_hooks.lifecycle.visit import Visit

STEERING = "Keep the goal, instructions, next steps and files. Omit <engram-memory>."


def handle(visit: Visit) -> Reply:
    with visit.session() as (db, session):
        checkpoint.checkpoint(db, session, 1.5, visit.work_tree(session))
        if visit.is_repeat(db, session, session.progress):
            return Reply(outcome="delivered twice")
    return Reply(outcome="checkpointed", context=STEERING)
