"""Making a damaged store sound, by the step that loses least. The damaged file is never deleted.

The new store is built aside, under a lock that keeps every other process out. Until it is whole, the
old store is untouched, and an interrupted repair simply starts again. Once it is whole it gets another
name, nothing else opens the store, and an interrupted repair has only renaming left to do.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput, StoreDamaged
from engram_hooks.files import private_opener, remove
from engram_hooks.migrations import stores
from engram_hooks.migrations.old_store import OldStore
from engram_hooks.migrations.stores import APPLICATION_ID
from engram_hooks.store import (
    backups,
    closings,
    database,
    erase,
    folder,
    index,
    memories,
    pauses,
    projects,
    step_lists,
    tombstones,
    vectors,
)
from engram_hooks.store.connection import apply_migrations, connect, migrate
from engram_hooks.store.database import LOCK_TIMEOUT, Database, read_only, slots
from engram_hooks.store.projects import Project
from engram_hooks.text.strings import counted

_REBUILT = "Rebuilt the search index. No memory was lost."

_MOST_FAILURES = 2000  # in a row, in one table


def run(config: Config) -> list[str]:
    """Repair, and say what that took. Nothing, if the store was sound."""
    with suppress(StoreDamaged, sqlite3.DatabaseError):
        if _is_sound(config):
            return _repair_in_place(config)
    with _alone(config):
        report = _replace(config)
    return report + _repair_in_place(config)


def _repair_in_place(config: Config) -> list[str]:
    report = []
    with connect(config) as db:
        index.refresh(db)
        if not os.path.isdir(folder.model_folder(config.home)):  # a backup can bring them back
            vectors.start_again(db, model=0)
        if not index.is_sound(db):
            index.rebuild(db)
            report.append(_REBUILT)
        if erase.scrub(db):
            report.append(erase.FINISHED)
    return report


def restore(config: Config, backup: str) -> list[str]:
    """Go back to this backup, whatever state the store is in."""
    if not (backups.is_sound(backup) and _is_ours(backup)):
        raise InvalidInput(f"{backup} is not a sound backup of engram-hooks. Nothing was changed.")
    with _alone(config):
        report = _swap(config.home)
        with database.at(None, config) as old, _new_store(config, backup) as new, new.write():
            _salvage(folder.store_path(config.home), old.connection, config)
            _keep_pauses(old, new)
            tombstones.adopt(new, tombstones.every(old))
            backups.keep_ids_used(old.connection, new.connection)
            erase.again(new)
        report += [*_swap(config.home), f"Restored {backup}. What you had forgotten or turned off stays so."]
    return report + _repair_in_place(config)


def _keep_pauses(old: Database, new: Database) -> None:
    """Going back must not let `backfill` read what was said while memory was off."""
    for project in projects.ever_paused(old):
        projects.add_pauses(new, _same_project(old, new, project), projects.pauses_of(project))
    for session_id, found in pauses.of_every_session(old).items():
        pauses.add_to_session(new, session_id, found)


def _same_project(old: Database, new: Database, project: Project) -> int:
    if known := projects.with_uid(new, project.uid):
        return known.id
    parent_id = project.parent_id and _same_project(old, new, projects.get(old, project.parent_id))
    id = projects.create(new, project.name, uid=project.uid, parent_id=parent_id, subfolder=project.subfolder).id
    projects.add_aliases(new, id, projects.aliases(old, project.id))
    return id


def _is_ours(backup: str) -> bool:
    with database.read_only(backup) as connection:
        return bool(connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)


@contextmanager
def _alone(config: Config) -> Iterator[None]:
    with database.translated_errors(folder.store_path(config.home)), folder.exclusive_lock(config.home, LOCK_TIMEOUT):
        yield


def _is_sound(config: Config) -> bool:
    """Checked before any migration, which would write to the damaged file and back it up."""
    if not os.path.exists(folder.store_path(config.home)):
        return False
    with database.opened(config) as db:
        return backups.file_is_sound(db.connection) and _has_every_table(db)


def _replace(config: Config) -> list[str]:
    """A new store of every row that can still be read, over the latest sound backup if some cannot."""
    home = config.home
    if os.path.exists(folder.finished_repair(home)):
        return [*_swap(home), "Finished a repair that had been interrupted."]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as rescued:
        whole = _salvage(folder.store_path(home), rescued, config)
        [count] = rescued.execute("SELECT count(*) FROM memories").fetchone()
        backup = None
        if not whole:
            backup = backups.latest_sound(folder.backup_folder(home))
        with _new_store(config, backup) as db, db.write():
            _overlay(rescued, db)
            index.rebuild(db)
            erase.again(db)
    report = _swap(home)
    if whole:
        return [*report, _REBUILT]
    if backup and not report:
        return [f"The store had gone missing. Restored {backup}; `engram-hook backfill` recovers later handoffs."]
    return [
        *report,
        f"Restored {backup}." if backup else "There was no usable backup.",
        f"Recovered {counted(count, 'memory', 'memories')} from the damaged file. Any others that "
        "no backup had are lost, but `engram-hook backfill` recovers handoffs from the transcripts.",
    ]


@contextmanager
def _new_store(config: Config, backup: str | None) -> Iterator[Database]:
    """In the current format, with foreign keys off. If the block ends well, it is ready for `_swap`."""
    path = folder.unfinished_repair(config.home)
    _discard(path)
    try:
        if backup:
            backups.copy(backup, path)
        else:
            open(path, "wb", opener=private_opener).close()
        with database.at(path, config) as db:
            migrate(db, back_up=False)
            yield db
        os.replace(path, folder.finished_repair(config.home))
    finally:
        _discard(path)


def _discard(path: str) -> None:
    for file in folder.starting_with(path):
        remove(file)


def _swap(home: str) -> list[str]:
    """Put the finished store, if there is one, in the old store's place. Safe to repeat from any point."""
    new, path = folder.finished_repair(home), folder.store_path(home)
    if not os.path.exists(new):
        return []
    aside = folder.damaged_path(home, os.path.getmtime(new))
    for suffix in (*folder.SIDE_FILES, ""):  # an old WAL would corrupt the new store
        with suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    os.replace(new, path)
    if os.path.exists(aside):
        return [f"Set the old store aside as {aside}."]
    return []


def _salvage(damaged: str, target: sqlite3.Connection, config: Config) -> bool:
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


def _overlay(rescued: sqlite3.Connection, db: Database) -> None:
    """Write the rescued rows over those that `db` has, and mend what refers to a row that was lost."""
    for table in _tables(rescued):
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
    closings.update_all_open_lists(db)


def _cut_loose(db: Database, table: str, key: int) -> None:
    """A row loses its reference to a lost row, or goes too if it cannot do without."""
    [reference] = db.rows("SELECT * FROM pragma_foreign_key_list(?) WHERE id = ?", table, key)
    column = reference["from"]
    lost = f"{column} NOT IN (SELECT id FROM {reference['table']})"
    if db.number('SELECT "notnull" OR pk FROM pragma_table_info(?) WHERE name = ?', table, column):
        db.run(f"DELETE FROM {table} WHERE {lost}")
    else:
        db.run(f"UPDATE {table} SET {column} = NULL WHERE {lost}")


def _has_every_table(db: Database) -> bool:
    """Of the store's own format."""
    with closing(sqlite3.connect(":memory:")) as pattern:
        stores.migrate(pattern, db.version())
        return set(_tables(pattern)) <= set(_tables(db.connection))


def _tables(connection: sqlite3.Connection) -> list[str]:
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
    for name in _tables(target):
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
