"""The store as a migration sees it."""

import json
import sqlite3
from typing import Any

import sqlite_utils

Row = dict[str, Any]

TICK = 1e-5  # seconds by which one fact is put after another


class MigrationError(Exception):
    """Its message is for the person."""


class OldStore(sqlite_utils.Database):
    def __init__(self, connection: sqlite3.Connection, long_ago: float = 0) -> None:
        """What was last changed before `long_ago` is older than the person's `note_days`."""
        super().__init__(connection, execute_plugins=False)
        self.long_ago = long_ago

    def select(self, sql: str, *parameters: object) -> list[Row]:
        """All the rows at once, so that the caller can write as it goes."""
        return list(self.query(sql, parameters))

    def run(self, statements: str) -> None:
        """One at a time, since `executescript` would commit."""
        for statement in statements.split(";\n"):
            self.execute(statement)

    def add(self, table: str, row: Row, on_conflict: str = "ABORT") -> int:
        """Returns the row's id."""
        sql = f"INSERT OR {on_conflict} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.execute(sql, list(row.values())).lastrowid or 0

    def drop_columns(self, table: str, *names: str) -> None:
        """`DROP COLUMN` needs SQLite 3.35. The library makes the table again instead, but not its partial indexes."""
        indexes = self.select("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ?", table)
        declared = [index for index in indexes if index["sql"]]
        for index in declared:
            self.execute(f"DROP INDEX {index['name']}")
        self.table(table).transform(drop=names)
        for index in declared:
            self.execute(index["sql"])


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
