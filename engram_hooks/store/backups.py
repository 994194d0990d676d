"""Consistent copies of the store."""

import os
import sqlite3
import time
from contextlib import closing

from engram_hooks.files import listing, private_folder, private_opener, remove
from engram_hooks.store.database import PATIENCE, backup_folder, store_path

KEPT = 5


def existing(home: str) -> list[str]:
    """Oldest first."""
    return [path for path in listing(backup_folder(home)) if path.endswith(".db")]


def stamp() -> str:
    moment = time.time()
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(moment)) + f"{moment % 1:.6f}"[1:] + "Z"


def create(home: str) -> str:
    """A new backup in the data folder, where only the latest few are kept."""
    target = os.path.join(private_folder(backup_folder(home)), f"memory-{stamp()}.db")
    copy(store_path(home), target)
    for old in existing(home)[:-KEPT]:
        remove(old)
    return target


def copy(source: str, target: str) -> None:
    """Through a connection of its own, so that it works while the caller holds the write lock."""
    aside = f"{target}.{os.getpid()}.tmp"
    try:
        open(aside, "wb", opener=private_opener).close()
        with closing(sqlite3.connect(source, timeout=PATIENCE)) as reader, closing(sqlite3.connect(aside)) as writer:
            reader.backup(writer)
            writer.execute("PRAGMA journal_mode = DELETE")  # one file, wherever it is taken
        os.replace(aside, target)
    finally:
        remove(aside)
