"""Reading the tables of upstream Engram's database, and leaving it as it is."""

import os
import pathlib
import sqlite3
from contextlib import closing

import sqlite_utils

from engram_hooks.errors import InvalidInput
from engram_hooks.values import Json

_TABLES = {"sessions": "sessions", "observations": "observations", "prompts": "user_prompts"}


def read(path: str) -> Json:
    """In the shape of upstream's JSON export."""
    # Recent rows may be only in the WAL. With none, `immutable` keeps SQLite from creating one.
    mode = "mode=ro" if os.path.exists(os.path.realpath(path) + "-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{pathlib.Path(path).resolve().as_uri()}?{mode}", uri=True)) as connection:
            # Upstream cuts content at a byte count, even inside a character.
            connection.text_factory = lambda data: data.decode(errors="replace")
            db = sqlite_utils.Database(connection, execute_plugins=False)
            present = db.table_names()
            if "observations" not in present:
                raise InvalidInput(f"{path} is not an Engram database. For an engram-hooks store, import its export.")
            return {name: list(db.table(table).rows) for name, table in _TABLES.items() if table in present}
    except sqlite3.Error as error:
        raise InvalidInput(f"Cannot read {path}: {error}. Try upstream's `engram export` instead.") from None
