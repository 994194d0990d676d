"""Upstream Engram's database, which is only read, and the uids under which its observations have come here.

They outlive the memory, so that its tombstone covers them all.
"""

import sqlite3

import sqlite_utils

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.store.database import Database, read_only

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


def known_uids(db: Database) -> dict[str, str]:
    return dict(db.run("SELECT uid, memory_uid FROM upstream_uids").fetchall())


def with_a_sync_id(db: Database) -> set[str]:
    """The uids of those memories."""
    return {row[0] for row in db.run("SELECT memory_uid FROM upstream_uids WHERE is_of_a_sync_id")}


def add_uid(db: Database, uid: str, memory_uid: str, is_of_a_sync_id: bool) -> None:
    db.run("INSERT OR IGNORE INTO upstream_uids VALUES (?, ?, ?)", uid, memory_uid, is_of_a_sync_id)
