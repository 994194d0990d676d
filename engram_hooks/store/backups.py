"""Consistent copies of the store, and checking that a copy or the store itself is sound."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from engram_hooks.files import listing, private_folder, private_opener, remove
from engram_hooks.store.database import LOCK_TIMEOUT, read_only
from engram_hooks.store.folder import backup_folder, stamp, store_path

KEPT = 5


def existing(home: str) -> list[str]:
    return _oldest_first(backup_folder(home))


def _oldest_first(folder: str) -> list[str]:
    """A backup that is dated in the future was made before the clock was put right, so it counts as old."""
    present = os.path.join(folder, _name(time.time()))
    return sorted((path for path in listing(folder) if path.endswith(".db")), key=lambda path: (path <= present, path))


def latest_sound(folder: str) -> str | None:
    return next(filter(is_sound, reversed(_oldest_first(folder))), None)


def is_sound(backup: str) -> bool:
    try:
        with read_only(backup) as connection:
            return os.path.getsize(backup) > 0 and file_is_sound(connection)
    except sqlite3.DatabaseError:
        return False


def _name(moment: float) -> str:
    return f"memory-{stamp(moment)}.db"


def create(home: str) -> str:
    """A new backup in the data folder, where only the latest few are kept.

    The caller holds the write lock, so that no erasure can come between the copy and its appearing here.
    """
    target = os.path.join(private_folder(backup_folder(home)), _name(time.time()))
    copy(store_path(home), target)
    for old in existing(home)[:-KEPT]:
        remove(old)
    return target


def copy(source: str, target: str) -> None:
    """Through a connection of its own, so that it works while the caller holds the write lock."""
    with closing(sqlite3.connect(source, timeout=LOCK_TIMEOUT)) as reader:
        write(reader, target)


def write(reader: sqlite3.Connection, target: str) -> None:
    aside = f"{target}.{os.getpid()}.tmp"
    try:
        open(aside, "wb", opener=private_opener).close()
        with closing(sqlite3.connect(aside)) as writer:
            reader.backup(writer)
            writer.execute("PRAGMA journal_mode = DELETE")  # one file, wherever it is taken
        os.replace(aside, target)
    finally:
        remove(aside)


def keep_ids_used(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """So that the `#id` of an erased or lost memory is not given out again."""
    with suppress(sqlite3.DatabaseError):
        for name, last in source.execute("SELECT name, seq FROM sqlite_sequence"):
            if not target.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (last, name)).rowcount:
                target.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))


def file_is_sound(connection: sqlite3.Connection) -> bool:
    # Newer SQLite reports on FTS5 here too, which is `index.is_sound`'s to judge.
    findings = [row[0] for row in connection.execute("PRAGMA integrity_check")]
    return all(finding == "ok" or "FTS5" in finding.upper() for finding in findings)
