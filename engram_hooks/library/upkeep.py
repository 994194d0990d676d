"""Operations on the store as a whole: creating, indexing, counting and backing it up."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager

from engram_hooks import config
from engram_hooks.errors import InvalidInput, StoreDamaged
from engram_hooks.files import Json
from engram_hooks.store import backups, connection, folder, index, projects

COUNTED = ("sessions", "notes", "summaries", "compactions", "automatic", "deleted")
FOR_ONE_PROJECT = "installed for one project"  # a flag in the store, about the latest install
_INDEXED_AT_ONCE = 25


# Given a total, it yields the function to call as the work advances.
Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]


def require_a_usable_sqlite() -> None:
    """Raise unless a store can be made. That takes a recent SQLite, built with FTS5 and JSON."""
    connection.try_in_memory(config.Config(home=config.data_home()))


def prepare(scope: str) -> None:
    """Create or migrate the store, so that the next session does not wait for that."""
    with connection.connect(config.load()) as db:
        index.refresh(db)
        with db.write():
            db.set_flag(FOR_ONE_PROJECT, scope != "user")


def index_the_queue() -> None:
    """What hooks have left for the next search. A few rows at a time, so that no hook waits long for the lock."""
    settings = config.load()
    if settings.disable or not os.path.exists(folder.store_path(settings.home)):
        return
    with connection.connect(settings) as db:
        rows = index.queued(db)
        for start in range(0, len(rows), _INDEXED_AT_ONCE):
            index.update_rows(db, rows[start : start + _INDEXED_AT_ONCE])


def statistics() -> Json:
    settings = config.load()
    rows, path = connection.read(settings, projects.counts), folder.store_path(settings.home)
    return {
        "path": path,
        "bytes": os.path.getsize(path) if os.path.exists(path) else 0,
        "backups": len(backups.existing(settings.home)),
        **{name: sum(row[name] for row in rows) for name in COUNTED},
        "projects": [{name: row[name] for name in ("name", *COUNTED)} for row in rows],
    }


def back_up(file: str | None) -> str:
    """Returns where the copy is."""
    if file and os.path.lexists(file):
        raise InvalidInput(f"{file} exists. Choose another name.")
    # A copy elsewhere must work when this disk is full.
    with connection.connect(config.load(), dry_run=bool(file)) as db:
        if not backups.file_is_sound(db.connection):  # else it would push out a good backup
            raise StoreDamaged("The store is damaged, so no backup was made. Run `engram-hook repair`.")
        if file:
            backups.write(db.connection, file)
            return file
        with db.write():
            return backups.create(db.config.home)
