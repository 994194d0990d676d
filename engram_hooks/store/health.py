"""Checking the store, and counting what it holds."""

import sqlite3
import zlib

from engram_hooks.files import Json
from engram_hooks.store import index
from engram_hooks.store.database import Database


def file_is_sound(connection: sqlite3.Connection) -> bool:
    # Newer SQLite reports on FTS5 here too, which is `index_is_sound`'s to judge.
    findings = [row[0] for row in connection.execute("PRAGMA integrity_check")]
    return all(finding == "ok" or "FTS5" in finding.upper() for finding in findings)


def index_is_sound(db: Database) -> bool:
    with db.write():
        try:
            return index.agrees(db)
        except (sqlite3.DatabaseError, zlib.error):
            return False


def counts(db: Database) -> list[Json]:
    """For each project, how many sessions and memories of each kind it has."""
    kinds = ", ".join(
        f"(SELECT count(*) FROM memories WHERE project_id = p.id AND {condition}) AS {name}"
        for name, condition in (
            ("notes", "kind = 'note' AND deleted_at IS NULL"),
            ("summaries", "kind = 'summary' AND deleted_at IS NULL"),
            ("compactions", "kind = 'compaction' AND deleted_at IS NULL"),
            ("automatic", "kind = 'automatic' AND deleted_at IS NULL"),
            ("deleted", "deleted_at IS NOT NULL"),
        )
    )
    handoffs = "(SELECT count(*) FROM sessions WHERE project_id = p.id AND importance) AS sessions"
    return db.rows(f"SELECT id, name, off, {handoffs}, {kinds} FROM projects AS p ORDER BY name")
