"""Reading the tables of upstream Engram's database, and leaving it as it is."""

import sqlite3

import sqlite_utils

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.store.database import read_only

_TABLES = {
    "sessions": "sessions",
    "observations": "observations",
    "prompts": "user_prompts",
    "relations": "memory_relations",
}


def read(path: str) -> Json:
    """In the shape of upstream's JSON export."""
    try:
        with read_only(path) as connection:
            # Upstream cuts content at a byte count, even inside a character.
            connection.text_factory = lambda data: data.decode(errors="replace")
            db = sqlite_utils.Database(connection, execute_plugins=False)
            present = db.table_names()
            if "observations" not in present:
                raise InvalidInput(f"{path} is not an Engram database. For an engram-hooks store, import its export.")
            return {name: list(db.table(table).rows) for name, table in _TABLES.items() if table in present}
    except sqlite3.Error as error:
        raise InvalidInput(f"Cannot read {path}: {error}. Try upstream's `engram export` instead.") from None
