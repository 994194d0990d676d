"""A plan that is approved with a cleared context goes on in a new session, which takes it over from the first."""

from engram_hooks.journal.recorder import HandedPlan
from engram_hooks.protocol import record
from engram_hooks.protocol.text import printable
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session


def note(db: Database, heir: Session, handed: HandedPlan) -> None:
    """From the session that the heir's prompt has named, and from any that left this very plan, word for word."""
    waiting = memories.with_ids(db, memories.unfinished_records(db, heir.project_id)).values()
    ids = [each.session_id or "" for each in waiting if record.load(each.sections).plan.split() == handed.text.split()]
    for id in {printable(handed.session_id), *ids} - {heir.id}:
        earlier = sessions.find(db, id)
        if earlier and earlier.started_at < handed.at:
            sessions.taken_over(db, earlier, handed.at)
