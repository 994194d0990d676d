"""Checking the store, counting what it holds, and repairing it."""

import os
import sqlite3
from contextlib import closing, suppress

from engram_hooks.config import Config
from engram_hooks.errors import StoreDamaged
from engram_hooks.store import backups, erase, index
from engram_hooks.store.database import Database, connect, store_path, translated_errors
from engram_hooks.values import Json


def file_is_sound(connection: sqlite3.Connection) -> bool:
    # Newer SQLite reports on FTS5 here too, but a bad index is no reason to give up the rows.
    findings = [row[0] for row in connection.execute("PRAGMA integrity_check")]
    return all(finding == "ok" or "memory_index" in finding for finding in findings)


def index_is_sound(db: Database) -> bool:
    try:
        with translated_errors(store_path(db.config.home)), db.write():
            return index.agrees(db)
    except StoreDamaged:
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
    handoffs = "(SELECT count(*) FROM sessions WHERE project_id = p.id AND weight) AS sessions"
    return db.rows(f"SELECT id, name, off, {handoffs}, {kinds} FROM projects AS p ORDER BY name")


def repair(config: Config) -> str:
    """Do the least that makes the store sound, and say what that was."""
    path = store_path(config.home)
    if not os.path.exists(path):
        return "There is no store yet, so nothing to repair."
    with suppress(StoreDamaged), connect(config) as db:
        if file_is_sound(db.connection):
            sound = index_is_sound(db)
            if not sound:
                index.rebuild(db)
            erase.scrub(db)
            return (
                "The store is sound. Nothing to repair." if sound else "Rebuilt the search index. No memory was lost."
            )
    aside = os.path.join(config.home, f"damaged-{backups.stamp()}.db")
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    backup = next(filter(_is_usable, reversed(backups.existing(config.home))), None)
    if backup:
        backups.copy(backup, path)
    with connect(config) as db:
        index.rebuild(db)
    outcome = f"Restored {backup}." if backup else "There was no usable backup, so the store starts empty."
    return f"Set the damaged store aside as {aside}.\n{outcome}\n`engram-hook backfill` recovers later handoffs."


def _is_usable(backup: str) -> bool:
    try:
        with closing(sqlite3.connect(backup)) as connection:
            return os.path.getsize(backup) > 0 and file_is_sound(connection)
    except sqlite3.DatabaseError:
        return False
