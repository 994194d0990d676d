"""Connecting to a store of the current format, which creates or migrates the store if need be."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from engram_hooks import imports
from engram_hooks.config import Config
from engram_hooks.errors import StoreLocked, StoreUnwritable, Upgrading
from engram_hooks.store import database, folder, lock
from engram_hooks.store.database import PATIENCE, Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Result = TypeVar("Result")

_MOST_FREE = 0.2  # of the file
_LAST_FORMAT_WITH_THE_OLD_INDEX = 9


@contextmanager
def connect(config: Config, *, patience: float = PATIENCE, dry_run: bool = False) -> Iterator[Database]:
    """With `dry_run`, it is a copy in memory: that keeps nobody waiting, and needs no writable disk."""
    with _copy(config, patience) if dry_run else database.opened(config, patience=patience) as db:
        if db.version() < database.VERSION:
            _upgrade(db, back_up=not dry_run)
        db.run("PRAGMA foreign_keys = ON")  # only now, since a migration that rebuilds a table needs them off
        yield db


def read(config: Config, action: "Callable[[Database], Result]") -> "Result":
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
def _copy(config: Config, patience: float) -> Iterator[Database]:
    path = folder.store_path(config.home)
    with database.translated_errors(path), database.at(None, config) as db:
        with ExitStack() as held:
            if os.path.exists(folder.lock_path(config.home)):
                held.enter_context(lock.shared(config.home, patience))
            database.refuse_unrepaired(config.home)
            if os.path.exists(path):
                with closing(_reader(path, patience)) as reader:
                    reader.backup(db.connection)
        database.refuse_foreign(db)
        yield db


def _reader(path: str, patience: float) -> sqlite3.Connection:
    """Reading a WAL database normally writes its side files, which a full or read-only disk does not allow."""
    try:
        return _begin_reading(path, "mode=rw", patience)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise
    if os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal"):
        return _begin_reading(path, "mode=ro&readonly_shm=1", patience)
    return _begin_reading(path, "immutable=1", patience)


def _begin_reading(path: str, options: str, patience: float) -> sqlite3.Connection:
    connection = sqlite3.connect(database.file_uri(path, options), uri=True, timeout=patience, isolation_level=None)
    try:
        connection.execute("BEGIN")
        connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def migrate(db: Database, *, back_up: bool) -> bool:
    """False if another process has done it meanwhile."""
    imports.allow_libraries()
    from engram_hooks.store import backups, index, released_rules, schema, sessions

    with db.write():
        version = db.version()  # again, now that the lock is held
        if version == database.VERSION:
            return False
        if version and back_up:
            backups.create(db.config.home)
        schema.migrate(db.connection, database.VERSION)
        sessions.servers_outdated(db)
        if version <= _LAST_FORMAT_WITH_THE_OLD_INDEX:
            index.start_again(db)
        if version <= released_rules.LAST_FORMAT:
            released_rules.review_all(db)
        if not version:
            _skip_ids_of_lost_store(db)
    return True


def _skip_ids_of_lost_store(db: Database) -> None:
    """So that its memories can keep their `#id` when `repair` merges them back."""
    from engram_hooks.store import backups, salvage

    for backup in filter(None, map(backups.latest_sound, folder.unmerged(db.config.home))):
        with database.read_only(backup) as source:
            salvage.keep_ids_used(source, db.connection)
