"""Making a damaged store sound, by the step that loses least. The damaged file is never deleted."""

import os
import pathlib
import sqlite3
from contextlib import closing, suppress

from engram_hooks.config import Config
from engram_hooks.errors import StoreDamaged
from engram_hooks.files import remove
from engram_hooks.store import backups, erase, health, index
from engram_hooks.store.database import VERSION, Database, connect, store_path

_TABLES = ("projects", "aliases", "sessions", "turns", "memories", "revisions", "tombstones")
_REBUILT = "Rebuilt the search index. No memory was lost."


def run(config: Config) -> str:
    """Repair, and say what that took."""
    path = store_path(config.home)
    if not os.path.exists(path):
        return "There is no store yet, so nothing to repair."
    with suppress(StoreDamaged, sqlite3.DatabaseError), connect(config) as db:
        if health.file_is_sound(db.connection):
            if not (sound := health.index_is_sound(db)):
                index.rebuild(db)
            erase.scrub(db)
            return "The store is sound. Nothing to repair." if sound else _REBUILT
    aside = os.path.join(config.home, f"damaged-{backups.stamp()}.db")
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    return f"Set the damaged store aside as {aside}.\n{_replace(config, aside)}"


def _replace(config: Config, damaged: str) -> str:
    with connect(config) as db:
        whole = _copy_rows(db, damaged)
        count = db.number("SELECT count(*) FROM memories")
    if whole:
        return _REBUILT
    later = "`engram-hook backfill` recovers handoffs from the transcripts."
    backup = next(filter(_is_usable, reversed(backups.existing(config.home))), None)
    if backup is None:
        return f"There was no usable backup. Memories that could still be read: {count:,}.\n{later}"
    remove(store_path(config.home))
    backups.copy(backup, store_path(config.home))
    with connect(config) as db:
        index.rebuild(db)
    return f"Restored {backup}.\n{later}"


def _copy_rows(db: Database, damaged: str) -> bool:
    """Copy each table as far as it can be read, and say whether that was all of them."""
    mode = "mode=ro" if os.path.exists(damaged + "-wal") else "immutable=1"
    copied = 0
    with db.write(), closing(sqlite3.connect(f"{pathlib.Path(damaged).as_uri()}?{mode}", uri=True)) as source:
        source.row_factory = sqlite3.Row
        for table in _TABLES:
            with suppress(sqlite3.DatabaseError):
                if source.execute("PRAGMA user_version").fetchone()[0] == VERSION:
                    for row in source.execute(f"SELECT * FROM {table} NOT INDEXED"):
                        db.insert(table, dict(row))
                    copied += 1
        with suppress(sqlite3.DatabaseError):
            for name, last in source.execute("SELECT name, seq FROM sqlite_sequence"):
                db.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", last, name)
        index.rebuild(db)
    return copied == len(_TABLES)


def _is_usable(backup: str) -> bool:
    try:
        with closing(sqlite3.connect(backup)) as connection:
            return os.path.getsize(backup) > 0 and health.file_is_sound(connection)
    except sqlite3.DatabaseError:
        return False
