"""Copying every row that can still be read out of a damaged store, whatever its format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress

from engram_hooks.config import Config
from engram_hooks.migrations import stores
from engram_hooks.migrations.old_store import OldStore
from engram_hooks.store import backups, database, memories, open_lists, step_lists
from engram_hooks.store.connection import apply_migrations
from engram_hooks.store.database import Database, read_only, slots

_MOST_FAILURES = 2000  # in a row, in one table


def copy(damaged: str, target: sqlite3.Connection, config: Config) -> bool:
    """Fill the empty `target`, and say whether every row could be read.

    The rows go into tables of the damaged store's own format, and are migrated from there.
    """
    whole = False
    target.execute("BEGIN")
    if os.path.exists(damaged):
        with read_only(damaged) as source:
            source.execute("PRAGMA writable_schema = ON")  # or a file that was cut short gives no row at all
            if version := _format(source):
                stores.migrate(target, version)
                whole = _copy_tables(source, target)
    apply_migrations(target, config)
    target.execute("COMMIT")
    return whole


def overlay(rescued: sqlite3.Connection, db: Database) -> None:
    """Write the rescued rows over those that `db` has, and mend what refers to a row that was lost."""
    for table in tables(rescued):
        for row in rescued.execute(f"SELECT * FROM {table}"):
            db.run(f"INSERT OR REPLACE INTO {table} VALUES ({slots(row)})", *row)
    backups.keep_ids_used(rescued, db.connection)
    db.run(
        "INSERT INTO projects (id, uid, name) SELECT id, 'recovered-' || id, 'recovered-' || id FROM "
        "(SELECT project_id AS id FROM memories UNION SELECT project_id FROM sessions "
        "EXCEPT SELECT id FROM projects)"
    )
    while dangling := db.rows('SELECT DISTINCT "table", fkid FROM pragma_foreign_key_check'):
        _cut_loose(db, dangling[0]["table"], dangling[0]["fkid"])
    for summary in memories.select(db, "WHERE kind = 'summary' AND id NOT IN (SELECT memory_id FROM step_lists)"):
        step_lists.put(db, step_lists.from_text(db, summary))
    open_lists.review_all(db)


def _cut_loose(db: Database, table: str, key: int) -> None:
    """A row loses its reference to a lost row, or goes too if it cannot do without."""
    [reference] = db.rows("SELECT * FROM pragma_foreign_key_list(?) WHERE id = ?", table, key)
    column = reference["from"]
    lost = f"{column} NOT IN (SELECT id FROM {reference['table']})"
    if db.number('SELECT "notnull" OR pk FROM pragma_table_info(?) WHERE name = ?', table, column):
        db.run(f"DELETE FROM {table} WHERE {lost}")
    else:
        db.run(f"UPDATE {table} SET {column} = NULL WHERE {lost}")


def has_every_table(db: Database) -> bool:
    """Of the store's own format."""
    with closing(sqlite3.connect(":memory:")) as pattern:
        stores.migrate(pattern, db.version())
        return set(tables(pattern)) <= set(tables(db.connection))


def tables(connection: sqlite3.Connection) -> list[str]:
    """The tables that hold what the user stored. The search index and the vectors are made again from them."""
    derived = ("memory_index", "vectors", "sqlite_", stores.migrations.migrations_table)
    return [name for name in OldStore(connection).table_names() if not name.startswith(derived)]


def _format(source: sqlite3.Connection) -> int:
    """0 if it cannot be told."""
    with suppress(sqlite3.DatabaseError):
        version = int(source.execute("PRAGMA user_version").fetchone()[0])
        if 0 < version <= database.VERSION:
            return version
    return 0


def _copy_tables(source: sqlite3.Connection, target: sqlite3.Connection) -> bool:
    whole = True
    for name in tables(target):
        has_row_ids = "WITHOUT ROWID" not in OldStore(target).table(name).schema
        for row in _rows_by_id(source, name) if has_row_ids else _rows_in_order(source, name):
            if row is None or not _insert(target, name, row):
                whole = False
    backups.keep_ids_used(source, target)
    return whole


def _insert(target: sqlite3.Connection, table: str, row: tuple[object, ...]) -> bool:
    try:
        target.execute(f"INSERT OR REPLACE INTO {table} VALUES ({slots(row)})", row)
    except sqlite3.IntegrityError:  # readable, but garbled
        return False
    return True


def _rows_in_order(source: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...] | None]:
    """The rows up to the first that cannot be read, which is given as None."""
    try:
        yield from source.execute(f"SELECT * FROM {table}")
    except sqlite3.DatabaseError:
        yield None


def _rows_by_id(source: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...] | None]:
    """The rows, with None wherever one cannot be read. Asking by row id steps over a bad page."""
    sql = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
    last, failures = 0, 0
    while failures < _MOST_FAILURES:
        try:
            row = source.execute(sql, [last]).fetchone()
        except sqlite3.DatabaseError:
            last, failures = last + 1, failures + 1
            yield None
            continue
        if row is None:
            return
        last, failures = max(row[0], last + 1), 0
        yield row[1:]
