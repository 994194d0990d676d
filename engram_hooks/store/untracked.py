"""The queue of handoffs that have changed since their threads were last brought up to date.

Stop only adds to the queue. The work is done when open work is next asked for.
"""

from engram_hooks.store.database import Database

_QUEUED = "untracked CROSS JOIN memories ON memories.id = memory_id"


def add(db: Database, memory_id: int) -> None:
    sql = "INSERT OR IGNORE INTO untracked SELECT id, project_id FROM memories WHERE id = ? AND session_id IS NOT NULL"
    db.run(sql, memory_id)


def remove(db: Database, memory_id: int) -> None:
    db.run("DELETE FROM untracked WHERE memory_id = ?", memory_id)


def every(db: Database) -> set[int]:
    return {row[0] for row in db.run("SELECT memory_id FROM untracked")}


def has_any(db: Database, project_id: int) -> bool:
    return bool(db.number("SELECT 1 FROM untracked WHERE project_id = ? LIMIT 1", project_id))


def sessions(db: Database, project_id: int, recent_since: float) -> list[str]:
    """Oldest first, but the recent ones before the rest, in case time runs out."""
    sql = (
        f"SELECT session_id FROM {_QUEUED} WHERE untracked.project_id = ? AND session_id IS NOT NULL "
        "GROUP BY session_id ORDER BY max(updated_at) < ?, max(updated_at)"
    )
    return [row[0] for row in db.run(sql, project_id, recent_since)]


def take(db: Database, session_id: str) -> set[int]:
    """The session's queued memories, which now leave the queue."""
    own = "memory_id IN (SELECT id FROM memories WHERE session_id = ?)"
    ids = {row[0] for row in db.run(f"SELECT memory_id FROM untracked WHERE {own}", session_id)}
    db.run(f"DELETE FROM untracked WHERE {own}", session_id)
    return ids
