"""The queue of handoffs that have changed since `work/facts.py` last saw them.

Stop only adds to the queue. The work is done when open work is next asked for, or is about to be changed.
"""

from engram_hooks.store.database import Database

_HANDOFFS = "SELECT id, project_id FROM memories WHERE kind IN ('summary', 'automatic') AND session_id IS NOT NULL"


def add(db: Database, memory_id: int) -> None:
    db.run(f"INSERT OR IGNORE INTO untracked {_HANDOFFS} AND id = ?", memory_id)


def add_those_affected_by(db: Database, memory_id: int) -> None:
    """The handoffs that share a key with this one, or that it has closed. Its going or coming changes their threads."""
    affected = (
        "SELECT other.memory_id FROM links JOIN links AS other USING (key) WHERE links.memory_id = ?1 "
        "UNION SELECT memory_id FROM closings WHERE cause_id = ?1"
    )
    db.run(f"INSERT OR IGNORE INTO untracked {_HANDOFFS} AND id IN ({affected})", memory_id)


def add_all(db: Database) -> None:
    db.run(f"INSERT OR IGNORE INTO untracked {_HANDOFFS}")


def remove(db: Database, memory_id: int) -> None:
    db.run("DELETE FROM untracked WHERE memory_id = ?", memory_id)


def newest(db: Database, project_id: int, limit: int) -> list[int]:
    sql = (
        "SELECT id FROM untracked CROSS JOIN memories ON id = memory_id WHERE untracked.project_id = ? "
        "ORDER BY updated_at DESC, id DESC LIMIT ?"
    )
    return [row[0] for row in db.run(sql, project_id, limit)]
