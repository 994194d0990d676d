"""Making a damaged store sound, by the step that loses least. The damaged file is never deleted."""

import os
import pathlib
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress

from engram_hooks.config import Config
from engram_hooks.errors import StoreDamaged
from engram_hooks.files import remove
from engram_hooks.protocol.text import counted
from engram_hooks.store import backups, erase, health, index
from engram_hooks.store.database import VERSION, Database, connect, slots, store_path

_TABLES = ("projects", "aliases", "sessions", "turns", "memories", "revisions", "tombstones")
_MOST_FAILURES = 2000
_REBUILT = "Rebuilt the search index. No memory was lost."


def run(config: Config) -> str:
    """Repair, and say what that took."""
    path = store_path(config.home)
    if not os.path.exists(path):
        return (
            _replace(config, path + ".missing") if backups.existing(config.home) else "There is no store to repair yet."
        )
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
    """A new store of every row that can still be read, over the latest sound backup if some cannot."""
    path = store_path(config.home)
    with connect(config) as db:
        whole, count = _copy_rows(db, damaged)
    if whole:
        return _REBUILT
    backup = next(filter(_is_usable, reversed(backups.existing(config.home))), None)
    if backup:
        remove(path)
        backups.copy(backup, path)
        with connect(config) as db:
            _copy_rows(db, damaged)
    restored = f"Restored {backup}." if backup else "There was no usable backup."
    return (
        f"{restored}\nRecovered {counted(count, 'memory', 'memories')} from the damaged file. Any others that "
        "no backup had are lost, but `engram-hook backfill` recovers handoffs from the transcripts."
    )


def _copy_rows(db: Database, damaged: str) -> tuple[bool, int]:
    """Whether all that matters could be read, and how many memories."""
    if not os.path.exists(damaged):
        return False, 0
    mode = "mode=ro" if os.path.exists(damaged + "-wal") else "immutable=1"
    whole, counts = False, Counter[str]()
    db.run("PRAGMA foreign_keys = OFF")
    with db.write(), closing(sqlite3.connect(f"{pathlib.Path(damaged).as_uri()}?{mode}", uri=True)) as source:
        with suppress(sqlite3.DatabaseError):
            whole = source.execute("PRAGMA user_version").fetchone()[0] == VERSION
        for table in _TABLES if whole else ():
            for row in _rows(source, table):
                stored = row is not None and _insert(db, table, row)
                counts[table] += stored
                whole &= stored
        with suppress(sqlite3.DatabaseError):
            for name, last in source.execute("SELECT name, seq FROM sqlite_sequence"):
                db.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", last, name)
        db.run(
            "INSERT INTO projects (id, uid, name) SELECT id, 'recovered-' || id, 'recovered-' || id FROM "
            "(SELECT project_id AS id FROM memories UNION SELECT project_id FROM sessions "
            "EXCEPT SELECT id FROM projects)"
        )
        db.run("UPDATE memories SET session_id = NULL WHERE session_id NOT IN (SELECT id FROM sessions)")
        index.rebuild(db)
    return whole, counts["memories"]


def _insert(db: Database, table: str, row: tuple[object, ...]) -> bool:
    try:
        db.run(f"INSERT OR REPLACE INTO {table} VALUES ({slots(row)})", *row)
    except sqlite3.IntegrityError:  # readable, but garbled
        return False
    return True


def _rows(source: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...] | None]:
    """A table's rows, and None wherever one cannot be read. It steps over a bad page by row id."""
    if table in ("aliases", "turns"):  # these have no row ids
        try:
            yield from map(tuple, source.execute(f"SELECT * FROM {table}"))
        except sqlite3.DatabaseError:
            yield None
        return
    last, failures = 0, 0
    while failures < _MOST_FAILURES:
        try:
            row = source.execute(
                f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1", [last]
            ).fetchone()
        except sqlite3.DatabaseError:
            last, failures = last + 1, failures + 1
            yield None
            continue
        if row is None:
            return
        last, failures = max(row[0], last + 1), 0
        yield tuple(row)[1:]


def _is_usable(backup: str) -> bool:
    try:
        with closing(sqlite3.connect(backup)) as connection:
            return os.path.getsize(backup) > 0 and health.file_is_sound(connection)
    except sqlite3.DatabaseError:
        return False
