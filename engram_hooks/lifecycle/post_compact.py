"""PostCompact: store the compacted summary, which exists only now."""

from engram_hooks import hosts
from engram_hooks.capture import compactions
from engram_hooks.events import Reply
from engram_hooks.lifecycle.visit import Visit
from engram_hooks.store import sessions
from engram_hooks.store.database import now


def handle(visit: Visit) -> Reply:
    with visit.session() as (db, session), db.write():
        # With no transcript, nothing else will ever confirm it.
        confirmed = not visit.event.subagent and not hosts.get().locate(session.transcript)
        memory = compactions.store(
            db, session, visit.event.compacted, visit.work_tree(session).root, confirmed=confirmed
        )
        if memory:
            sessions.update(db, session, active_at=now())
    return Reply(outcome=f"stored #{memory.id}" if memory else "nothing to store")
