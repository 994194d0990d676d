"""Which sessions were told to pick up another's work, or have joined its thread."""

from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session

_MOST = 3
# The lists of every importance and attendance let the index be used.
_CANDIDATES = """
    SELECT id FROM sessions
    WHERE project_id = ?1 AND importance IN (0, 1, 2) AND attended IN (0, 1) AND active_at > ?3 AND id != ?2 AND (
        briefed_on IN (SELECT id FROM memories WHERE session_id = ?2)
        OR EXISTS (
            SELECT 1 FROM memories AS theirs JOIN links ON links.memory_id = theirs.id
            WHERE theirs.session_id = sessions.id
            AND key IN (SELECT key FROM memories JOIN links ON memory_id = id WHERE session_id = ?2)
        )
    )
    ORDER BY active_at DESC LIMIT ?4
"""


def candidates(db: Database, session: Session, since: float) -> list[Session]:
    """Those active since then that were told to pick up its work, or that have joined its thread. Newest first."""
    rows = db.rows(_CANDIDATES, session.project_id, session.id, since, _MOST)
    return [found for row in rows if (found := sessions.find(db, row["id"]))]


def was_told_of(db: Database, session: Session, other: Session) -> bool:
    return bool(db.number("SELECT 1 FROM memories WHERE id = ? AND session_id = ?", session.briefed_on, other.id))
