"""The uids under which upstream Engram's observations have come, each with that of the memory which it became.

They outlive the memory, so that its tombstone covers them all.
"""

from engram_hooks.store.database import Database


def every(db: Database) -> dict[str, str]:
    return dict(db.run("SELECT uid, memory_uid FROM upstream_uids").fetchall())


def with_a_sync_id(db: Database) -> set[str]:
    """The uids of those memories."""
    return {row[0] for row in db.run("SELECT memory_uid FROM upstream_uids WHERE is_of_a_sync_id")}


def add(db: Database, uid: str, memory_uid: str, is_of_a_sync_id: bool) -> None:
    db.run("INSERT OR IGNORE INTO upstream_uids VALUES (?, ?, ?)", uid, memory_uid, is_of_a_sync_id)
