"""The names of the store's files in the data folder, and the lock that keeps the store in place.

Every connection shares that lock, and `repair` takes it alone.
It cannot be a lock on the store itself, which may be too damaged to lock. It is a transaction on an
empty SQLite file, which works on every platform and ends when its process does.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from engram_hooks.files import listing, private_folder, private_opener

SIDE_FILES = ("-wal", "-shm", "-journal")  # the suffixes of what SQLite keeps beside a database


def store_path(home: str) -> str:
    return os.path.join(home, "memory.db")


def lock_path(home: str) -> str:
    return os.path.join(home, "lock.db")


def view_path(home: str) -> str:
    return os.path.join(home, "view.html")


def backup_folder(home: str) -> str:
    return os.path.join(home, "backups")


def draft_path(home: str, memory_id: int) -> str:
    return os.path.join(home, "drafts", f"{memory_id}.md")


def drafts(home: str) -> list[str]:
    """With whatever an editor has left beside them."""
    return listing(os.path.join(home, "drafts"))


def model_folder(home: str) -> str:
    """Search by meaning is on while this exists."""
    return os.path.join(home, "meaning")


def disabled_folder(home: str) -> str:
    return os.path.join(home, "disabled")


def unfinished_repair(home: str) -> str:
    """The new store, while `repair` builds it."""
    return os.path.join(home, "repairing.db")


def finished_repair(home: str) -> str:
    """The new store, from when it is whole until it has taken the old store's place."""
    return os.path.join(home, "repaired.db")


def stamp(moment: float) -> str:
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e6):06}Z"


def damaged_path(home: str, moment: float) -> str:
    return os.path.join(home, f"damaged-{stamp(moment)}.db")


def damaged(home: str) -> list[str]:
    """The stores that `repair` replaced, with their side files."""
    return starting_with(os.path.join(home, "damaged-"))


def unmerged_folder(home: str, moment: float) -> str:
    return os.path.join(home, f"unmerged-{stamp(moment)}")


def unmerged(home: str) -> list[str]:
    """The backup folders of stores that went missing, oldest first."""
    return starting_with(os.path.join(home, "unmerged-"))


def starting_with(prefix: str) -> list[str]:
    return [path for path in listing(os.path.dirname(prefix)) if path.startswith(prefix)]


@contextmanager
def shared_lock(home: str, timeout: float) -> Iterator[None]:
    with _lock_connection(home, timeout) as connection:
        connection.execute("BEGIN")
        connection.execute("PRAGMA user_version").fetchone()  # any read takes the lock
        yield


@contextmanager
def exclusive_lock(home: str, timeout: float) -> Iterator[None]:
    """Waits for the open connections to close, and keeps new ones waiting."""
    with _lock_connection(home, timeout) as connection:
        connection.execute("PRAGMA journal_mode = MEMORY")
        connection.execute("BEGIN EXCLUSIVE")
        yield


def _lock_connection(home: str, timeout: float) -> closing[sqlite3.Connection]:
    path = lock_path(home)
    if not os.path.exists(path):  # closing a file drops all the locks that this process has on it
        private_folder(home)
        open(path, "ab", opener=private_opener).close()
    return closing(sqlite3.connect(path, timeout=timeout, isolation_level=None))
