"""SessionEnd: checkpoint and mark the end. It gets 1.5 seconds, and nothing depends on it running."""

from engram_hooks.capture import checkpoint
from engram_hooks.events import Reply
from engram_hooks.lifecycle.visit import Visit
from engram_hooks.store import sessions


def handle(visit: Visit) -> Reply:
    with visit.session() as (db, session):
        sessions.update(db, session, ending=visit.event.ending)
        checkpoint.checkpoint(db, session, 0.6, visit.work_tree(session))
    return Reply(outcome=visit.event.ending)
