"""Whether other sessions have carried on a session's work while it stayed open. It is asked at every prompt."""

import json

from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session

_ANOTHER_WAS_ACTIVE = (  # the lists let the index be used
    "SELECT 1 FROM sessions WHERE project_id = ? AND importance IN (0, 1, 2) AND attended IN (0, 1) "
    "AND active_at > ? AND id != ? LIMIT 1"
)
_ANOTHER_SUMMARISED_ITS_THREAD = (
    "SELECT 1 FROM members JOIN threads AS own ON own.id = thread_id "
    "JOIN threads AS final ON final.id = coalesce(own.joined_to, own.id) "
    "JOIN memories ON memories.id = final.memory_id "
    "WHERE members.session_id = ?1 AND memories.session_id != ?1 AND kind = 'summary' AND updated_at > ?2"
)


def is_likely(db: Database, session: Session) -> bool:
    """Work in another terminal is no reason by itself, or two terminals would keep briefing each other."""
    since = max(session.active_at, session.briefed_at)
    if not db.number(_ANOTHER_WAS_ACTIVE, session.project_id, since, session.id):
        return False
    was_stopped_by_an_error = bool(json.loads(session.record).get("error"))
    return was_stopped_by_an_error or bool(db.number(_ANOTHER_SUMMARISED_ITS_THREAD, session.id, since))
