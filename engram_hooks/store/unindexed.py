"""The rows of the index that are out of date: a record or a compaction by its id, a turn by the negative of its id.

Stop rewrites a record after every turn, and indexing it each time would be a tenth of that hook's run.
So Stop only queues the row, and whoever next searches has `index.catch_up` index it.
"""

from engram_hooks.store.database import Database


def add(db: Database, row: int) -> None:
    db.run("INSERT OR IGNORE INTO unindexed VALUES (?)", row)


def add_turn(db: Database, turn_id: int) -> None:
    add(db, -turn_id)


def remove(db: Database, row: int) -> None:
    db.run("DELETE FROM unindexed WHERE row = ?", row)


def every(db: Database) -> list[int]:
    return [row for (row,) in db.run("SELECT row FROM unindexed ORDER BY row")]


def records(db: Database, project_id: int, besides_session: str, limit: int) -> list[int]:
    """Newest first."""
    sql = (
        "SELECT row FROM unindexed CROSS JOIN memories ON id = row "
        "WHERE row > 0 AND project_id = ? AND session_id IS NOT ? ORDER BY row DESC LIMIT ?"
    )
    return [row for (row,) in db.run(sql, project_id, besides_session, limit)]


def turns(db: Database, project_id: int, besides_session: str, limit: int) -> list[int]:
    """Newest first."""
    sql = (
        "SELECT row FROM unindexed CROSS JOIN turns ON turns.id = -row CROSS JOIN memories ON memories.id = memory_id "
        "WHERE row < 0 AND project_id = ? AND session_id IS NOT ? ORDER BY row LIMIT ?"
    )
    return [row for (row,) in db.run(sql, project_id, besides_session, limit)]
