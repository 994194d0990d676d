"""Which session read each turn first. A fork's transcript repeats its parent's turns, and they must count once.

A payload's `source` would not do, since Claude Code 2.1.163 announces a fork as its parent's resume.
"""

from collections.abc import Iterable

from engram_hooks.store.database import Database


def owner(db: Database, turn: str) -> str | None:
    row = db.run("SELECT session_id FROM claims WHERE uuid = ?", turn).fetchone()
    return row[0] if row else None


def add(db: Database, session_id: str, turns: Iterable[str]) -> None:
    sql = "INSERT OR IGNORE INTO claims (uuid, session_id) VALUES (?, ?)"
    db.connection.executemany(sql, ((turn, session_id) for turn in turns))


def release(db: Database, session_id: str) -> None:
    """So that the session's transcript can be read again."""
    db.run("DELETE FROM claims WHERE session_id = ?", session_id)


def of_session(db: Database, session_id: str) -> list[str]:
    return [row[0] for row in db.run("SELECT uuid FROM claims WHERE session_id = ?", session_id)]
