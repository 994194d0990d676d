"""Connecting to a store of the current format, which creates or migrates the store if need be."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TypeVar

from engram_hooks import installation
from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput, StoreError, StoreLocked, StoreUnwritable, Upgrading
from engram_hooks.files import Json
from engram_hooks.store import backups, database, folder
from engram_hooks.store.database import LOCK_TIMEOUT, Database, now
from engram_hooks.text.strings import DAY

Result = TypeVar("Result")

_MOST_FREE = 0.2  # of the file


@contextmanager
def connect(config: Config, *, timeout: float = LOCK_TIMEOUT, dry_run: bool = False) -> Iterator[Database]:
    """With `dry_run`, it is a copy in memory: that keeps nobody waiting, and needs no writable disk."""
    with _copy(config, timeout) if dry_run else database.opened(config, timeout=timeout) as db:
        if db.version() < database.VERSION:
            _upgrade(db, back_up=not dry_run)
        db.run("PRAGMA foreign_keys = ON")  # only now, since a migration that rebuilds a table needs them off
        yield db


def read(config: Config, action: Callable[[Database], Result]) -> Result:
    """A reader also writes, to catch up and to index. On a full or read-only disk, it does so on a copy in memory."""
    try:
        with connect(config) as db:
            return action(db)
    except StoreUnwritable:
        with connect(config, dry_run=True) as db:
            return action(db)


def _upgrade(db: Database, *, back_up: bool) -> None:
    try:
        with database.translated_errors(folder.store_path(db.config.home)):
            has_migrated = migrate(db, back_up=back_up)
    except StoreLocked as error:
        raise Upgrading("The store is being upgraded by another process. Try again in a moment.") from error
    if has_migrated and db.path and db.number("PRAGMA freelist_count") > db.number("PRAGMA page_count") * _MOST_FREE:
        with suppress(sqlite3.OperationalError):  # the pages that a migration has freed are otherwise used later
            db.run("VACUUM")


@contextmanager
def copy_of(backup: str, config: Config) -> Iterator[Database]:
    """In memory, and in the current format."""
    with database.at(None, config) as db:
        with database.read_only(backup) as reader:
            reader.backup(db.connection)
        migrate(db, back_up=False)
        yield db


@contextmanager
def from_old_export(old_export: Json, config: Config) -> Iterator[Database]:
    """A store in memory, and in the current format, with what an earlier release exported."""
    from engram_hooks.migrations import exports
    from engram_hooks.migrations.old_store import MigrationError

    with database.at(None, config) as db:
        try:
            with db.write():
                exports.into_store(old_export, db.connection, database.VERSION, config.note_days, db.clean)
        except MigrationError as error:
            raise InvalidInput(str(error)) from None
        yield db


@contextmanager
def _copy(config: Config, timeout: float) -> Iterator[Database]:
    path = folder.store_path(config.home)
    with database.translated_errors(path), database.at(None, config) as db:
        with ExitStack() as held:
            if os.path.exists(folder.lock_path(config.home)):
                held.enter_context(folder.shared_lock(config.home, timeout))
            database.refuse_unrepaired(config.home)
            if os.path.exists(path):
                with closing(_reader(path, timeout)) as reader:
                    reader.backup(db.connection)
        database.refuse_foreign(db)
        yield db


def _reader(path: str, timeout: float) -> sqlite3.Connection:
    """Reading a WAL database normally writes its side files, which a full or read-only disk does not allow."""
    try:
        return _begin_reading(path, "mode=rw", timeout)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise
    if os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal"):
        return _begin_reading(path, "mode=ro&readonly_shm=1", timeout)
    return _begin_reading(path, "immutable=1", timeout)


def _begin_reading(path: str, options: str, timeout: float) -> sqlite3.Connection:
    connection = sqlite3.connect(database.file_uri(path, options), uri=True, timeout=timeout, isolation_level=None)
    try:
        connection.execute("BEGIN")
        connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def migrate(db: Database, *, back_up: bool) -> bool:
    """False if another process has done it meanwhile."""
    installation.allow_libraries()

    with db.write():
        version = db.version()  # again, now that the lock is held
        if version == database.VERSION:
            return False
        if version and back_up:
            backups.create(db.config.home)
        apply_migrations(db.connection, db.config)
        if not version:
            _skip_ids_of_lost_store(db)
    return True


def apply_migrations(connection: sqlite3.Connection, config: Config) -> None:
    from engram_hooks.migrations import stores
    from engram_hooks.migrations.old_store import MigrationError

    try:
        stores.migrate(connection, database.VERSION, long_ago=now() - config.note_days * DAY)
    except MigrationError as error:
        raise StoreError(str(error)) from None


def try_in_memory(config: Config) -> None:
    with database.at(None, config) as db:
        try:
            db.run("CREATE VIRTUAL TABLE trial USING fts5 (words)")
            db.run("SELECT json('{}')")
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"This Python's SQLite was built without FTS5 or JSON ({error}). "
                "Install engram-hooks with another Python, such as uv's or conda's."
            ) from None


def _skip_ids_of_lost_store(db: Database) -> None:
    """So that its memories can keep their `#id` when `repair` merges them back."""
    for backup in filter(None, map(backups.latest_sound, folder.unmerged(db.config.home))):
        with database.read_only(backup) as source:
            backups.keep_ids_used(source, db.connection)
