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
from engram_hooks.migrations.stores import APPLICATION_ID
from engram_hooks.protocol.text import counted
from engram_hooks.store import (
    backups,
    database,
    disabled,
    erase,
    folder,
    health,
    index,
    lock,
    projects,
    salvage,
    tombstones,
    vectors,
)
from engram_hooks.store.connection import connect, migrate
from engram_hooks.store.database import PATIENCE, Database
from engram_hooks.store.projects import Project

_REBUILT = "Rebuilt the search index. No memory was lost."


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
        if not health.index_is_sound(db):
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
            salvage.copy(folder.store_path(config.home), old.connection, config)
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
    for session_id, found in disabled.every(old).items():
        disabled.add(new, session_id, found)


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
    with database.translated_errors(folder.store_path(config.home)), lock.exclusive(config.home, PATIENCE):
        yield


def _is_sound(config: Config) -> bool:
    """Checked before any migration, which would write to the damaged file and back it up."""
    if not os.path.exists(folder.store_path(config.home)):
        return False
    with database.opened(config) as db:
        return health.file_is_sound(db.connection) and salvage.has_every_table(db)


def _replace(config: Config) -> list[str]:
    """A new store of every row that can still be read, over the latest sound backup if some cannot."""
    home = config.home
    if os.path.exists(folder.finished_repair(home)):
        return [*_swap(home), "Finished a repair that had been interrupted."]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as rescued:
        whole = salvage.copy(folder.store_path(home), rescued, config)
        [count] = rescued.execute("SELECT count(*) FROM memories").fetchone()
        backup = None
        if not whole:
            backup = backups.latest_sound(folder.backup_folder(home))
        with _new_store(config, backup) as db, db.write():
            salvage.overlay(rescued, db)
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
