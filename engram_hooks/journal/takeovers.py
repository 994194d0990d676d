"""A plan that is approved with a cleared context goes on in a new session, which takes it over from the first."""

from engram_hooks.protocol.journal import FactKind
from engram_hooks.protocol.text import printable
from engram_hooks.store import facts, memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session

_MOST_COMPARED = 20


def note(db: Database, heir: Session, record: Memory, named: str) -> None:
    """From the session that the heir's prompt has named, and from any that left this very plan, word for word."""
    handed = next(iter(facts.between(db, record.id, FactKind.PLAN, began=0, most=1)), None)
    if handed is None:  # it was rewound
        return
    ids = {printable(named)}
    for record_id in sessions.unfinished_records(db, heir.project_id, _MOST_COMPARED):
        plan = facts.last(db, record_id, FactKind.PLAN, with_text=True)
        if plan and plan.text.split() == handed.text.split():
            ids.add(memories.get(db, record_id).session_id or "")
    for id in ids - {heir.id}:
        earlier = sessions.find(db, id)
        if earlier and earlier.started_at < handed.at:
            sessions.taken_over(db, earlier, handed.at)
