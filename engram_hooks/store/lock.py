"""The lock that keeps the store's file in place: every connection shares it, and `repair` takes it alone.

It cannot be a lock on the store itself, which may be too damaged to lock. It is a transaction on an
empty SQLite file, which works on every platform and ends when its process does.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from engram_hooks.files import private_folder, private_opener
from engram_hooks.store.folder import lock_path


@contextmanager
def shared(home: str, patience: float) -> Iterator[None]:
    with _connection(home, patience) as connection:
        connection.execute("BEGIN")
        connection.execute("PRAGMA user_version").fetchone()  # any read takes the lock
        yield


@contextmanager
def exclusive(home: str, patience: float) -> Iterator[None]:
    """Waits for the open connections to close, and keeps new ones waiting."""
    with _connection(home, patience) as connection:
        connection.execute("PRAGMA journal_mode = MEMORY")
        connection.execute("BEGIN EXCLUSIVE")
        yield


def _connection(home: str, patience: float) -> closing[sqlite3.Connection]:
    path = lock_path(home)
    if not os.path.exists(path):  # closing a file drops all the locks that this process has on it
        private_folder(home)
        open(path, "ab", opener=private_opener).close()
    return closing(sqlite3.connect(path, timeout=patience, isolation_level=None))
