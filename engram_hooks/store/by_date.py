"""What happened in a period. A session counts on each day on which it had a turn or saved a summary."""

from engram_hooks.protocol.periods import Period
from engram_hooks.store import memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.profiles import VISIBLE

# Each takes the period as ?1 and ?2, and a project's id or NULL as ?3.
_LIVE = f"deleted_at IS NULL AND (?3 IS NULL OR project_id = ?3 OR scope = 'personal') AND {VISIBLE}"
_SAVED_AT = "CASE kind WHEN 'note' THEN updated_at ELSE created_at END"  # a summary tells of the day of its saving
_SAVED = f"{_LIVE} AND kind != 'automatic' AND {_SAVED_AT} >= ?1 AND {_SAVED_AT} < ?2"
# A record's own row in the index has words from all its turns.
_WHOLLY_WITHIN = "NOT EXISTS (SELECT 1 FROM turns WHERE memory_id = memories.id AND (at < ?1 OR at >= ?2))"
_TURNS = f"""
    FROM memories CROSS JOIN turns ON memory_id = memories.id
    WHERE {_LIVE} AND kind = 'automatic' AND NOT rewound AND at < ?2 AND max(at, answered_at) >= ?1
"""
_SESSIONS = f"""
    SELECT session_id, max(at) AS last FROM (
        SELECT session_id, at {_TURNS}
        UNION ALL SELECT session_id, created_at FROM memories WHERE {_SAVED} AND kind IN ('summary', 'compaction')
    ) WHERE session_id NOTNULL GROUP BY session_id ORDER BY last DESC
"""


def saved_at(memory: Memory) -> float:
    return memory.updated_at if memory.kind in ("note", "automatic") else memory.created_at


def session_ids(db: Database, period: Period, project_id: int | None) -> list[str]:
    """Newest first."""
    return [row[0] for row in db.run(_SESSIONS, period.began, period.ended, project_id)]


def index_rows(db: Database, period: Period, project_id: int | None) -> list[int]:
    """As the search index numbers them: a memory by its id, and a turn by the negative of its id."""
    sql = f"SELECT id FROM memories WHERE {_SAVED} UNION SELECT -turns.id {_TURNS}"
    sql += f" UNION SELECT memory_id {_TURNS} AND {_WHOLLY_WITHIN}"
    return [id for (id,) in db.run(sql, period.began, period.ended, project_id)]


def saved(db: Database, period: Period, project_id: int | None) -> list[Memory]:
    """Newest first. All kinds but the automatic records."""
    return memories.select(db, f"WHERE {_SAVED} ORDER BY {_SAVED_AT} DESC", period.began, period.ended, project_id)
