"""Connecting to a store of the current format, which creates or migrates the store if need be."""

from collections.abc import Iterator
from contextlib import contextmanager

from engram_hooks import imports
from engram_hooks.config import Config
from engram_hooks.store import database
from engram_hooks.store.database import PATIENCE, Database


@contextmanager
def connect(config: Config, *, patience: float = PATIENCE, dry_run: bool = False) -> Iterator[Database]:
    """With `dry_run`, every change is thrown away."""
    with database.opened(config, patience=patience, dry_run=dry_run) as db:
        # A migration that rebuilds a table needs foreign keys off, and they cannot change inside a transaction.
        outdated = db.version() < database.VERSION
        if outdated and dry_run:
            db.run("BEGIN IMMEDIATE")
        if outdated:
            migrate(db, back_up=not dry_run)
        db.run("PRAGMA foreign_keys = ON")
        if dry_run and not outdated:
            db.run("BEGIN IMMEDIATE")
        yield db


def migrate(db: Database, *, back_up: bool) -> None:
    imports.allow_libraries()
    from engram_hooks.store import backups, index, schema, sessions

    with db.write():
        version = db.version()  # again, now that the lock is held
        if version == database.VERSION:
            return
        if version and back_up:
            backups.create(db.config.home)
        schema.migrate(db.connection, database.VERSION)
        sessions.servers_outdated(db)
        if not version:
            index.rebuild(db)
