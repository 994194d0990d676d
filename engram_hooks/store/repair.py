"""Making a damaged store sound, by the step that loses least. The damaged file is never deleted."""

import os
import sqlite3
from contextlib import closing, suppress

from engram_hooks.config import Config
from engram_hooks.errors import StoreDamaged
from engram_hooks.protocol.text import counted
from engram_hooks.store import backups, database, erase, health, index, salvage, schema
from engram_hooks.store.connection import connect, migrate
from engram_hooks.store.database import Database, slots, store_path

_REBUILT = "Rebuilt the search index. No memory was lost."


def run(config: Config) -> str:
    """Repair, and say what that took."""
    path = store_path(config.home)
    if not os.path.exists(path):
        if backups.existing(config.home):
            return _replace(config, damaged=path)
        return "There is no store to repair yet."
    with suppress(StoreDamaged, sqlite3.DatabaseError):
        if _is_sound(config):
            return _repair_in_place(config)
    aside = os.path.join(config.home, f"damaged-{backups.stamp()}.db")
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    return f"Set the damaged store aside as {aside}.\n{_replace(config, aside)}"


def _is_sound(config: Config) -> bool:
    """Checked before any migration, which would write to the damaged file and back it up."""
    with database.opened(config) as db:
        return health.file_is_sound(db.connection)


def _repair_in_place(config: Config) -> str:
    with connect(config) as db:
        index.refresh(db)
        sound = health.index_is_sound(db)
        if not sound:
            index.rebuild(db)
        erase.scrub(db)
    if sound:
        return "The store is sound. Nothing to repair."
    return _REBUILT


def _replace(config: Config, damaged: str) -> str:
    """A new store of every row that can still be read, over the latest sound backup if some cannot."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as rescued:
        whole = salvage.copy(damaged, rescued)
        count = schema.library(rescued).table("memories").count
        if whole:
            backup = None
        else:
            backup = next(filter(_is_usable, reversed(backups.existing(config.home))), None)
        if backup:
            backups.copy(backup, store_path(config.home))
        with database.opened(config) as db:  # with foreign keys off, since a row's parent may be lost
            migrate(db, back_up=False)
            _overlay(db, rescued)
    if whole:
        return _REBUILT
    restored = "There was no usable backup."
    if backup:
        restored = f"Restored {backup}."
    return (
        f"{restored}\nRecovered {counted(count, 'memory', 'memories')} from the damaged file. Any others that "
        "no backup had are lost, but `engram-hook backfill` recovers handoffs from the transcripts."
    )


def _overlay(db: Database, rescued: sqlite3.Connection) -> None:
    with db.write():
        for table in salvage.tables(rescued):
            for row in rescued.execute(f"SELECT * FROM {table}"):
                db.run(f"INSERT OR REPLACE INTO {table} VALUES ({slots(row)})", *row)
        salvage.keep_ids_used(rescued, db.connection)
        db.run(
            "INSERT INTO projects (id, uid, name) SELECT id, 'recovered-' || id, 'recovered-' || id FROM "
            "(SELECT project_id AS id FROM memories UNION SELECT project_id FROM sessions "
            "EXCEPT SELECT id FROM projects)"
        )
        db.run("UPDATE memories SET session_id = NULL WHERE session_id NOT IN (SELECT id FROM sessions)")
        index.rebuild(db)


def _is_usable(backup: str) -> bool:
    try:
        with closing(sqlite3.connect(backup)) as connection:
            return os.path.getsize(backup) > 0 and health.file_is_sound(connection)
    except sqlite3.DatabaseError:
        return False
