"""Hard deletion: afterwards the text is in no byte of the data folder.

Deleting rows is not enough. Words stay in the index's segments until they are merged, pages stay in
the free list and the WAL, and the backups and the HTML view hold copies. A flag set with the
deletion stays until all of that is done, so an interrupted run is finished by the next.
"""

import os

from engram_hooks.errors import StoreError
from engram_hooks.files import listing, remove
from engram_hooks.store import backups, index, memories, projects, sessions, tombstones
from engram_hooks.store.database import Database, backup_folder
from engram_hooks.store.memories import Memory

# The kind of memory whose words an instruction repeats, by the instruction's standing. One that is past was rewound.
_SOURCES: dict[str | None, str] = {"typed": "automatic", "past": "automatic", "reported": "summary"}


def view_path(home: str) -> str:
    return os.path.join(home, "view.html")


def set_aside(home: str) -> list[str]:
    """Damaged stores that `repair` kept. They can be neither cleaned nor deleted for the user."""
    return [path for path in listing(home) if os.path.basename(path).startswith("damaged-")]


def session(db: Database, id: str) -> None:
    with db.write():
        _drop_session(db, id)
    scrub(db)


def project(db: Database, id: int) -> None:
    with db.write():
        target = projects.get(db, id)
        for row in db.rows("SELECT id FROM sessions WHERE project_id = ?", id):
            _drop_session(db, row["id"], project_id=id)
        for found in memories.select(db, "WHERE project_id = ?", id):
            _drop(db, found)
        for alias in [*projects.aliases(db, id), f"uid:{target.uid}"]:
            tombstones.add(db, "project", alias)
        # An excluded project must stay excluded, and a monorepo's parts must stay apart.
        if not (target.off or target.parent_id or projects.parts(db, id)):
            db.run("DELETE FROM projects WHERE id = ?", id)
        db.set_flag("scrub", 1)
    scrub(db)


def old_records(db: Database, before: float, project_id: int | None) -> list[Memory]:
    clause = "WHERE kind = 'automatic' AND updated_at < ?1 AND (?2 IS NULL OR project_id = ?2)"
    return memories.select(db, clause, before, project_id)


def several(db: Database, targets: list[Memory]) -> None:
    with db.write():
        for target in targets:
            _drop(db, target)
    scrub(db)


def _drop_session(db: Database, id: str, project_id: int | None = None) -> None:
    for found in memories.select(db, "WHERE session_id = ?", id):
        if project_id in (None, found.project_id):
            _drop(db, found)
        else:
            memories.change(db, found, session_id=None)
    db.run("DELETE FROM sessions WHERE id = ?", id)
    tombstones.add(db, "session", id)
    db.set_flag("scrub", 1)


def _drop(db: Database, target: Memory) -> None:
    for instruction in memories.of_session(db, target.session_id or "", "instruction"):
        if _SOURCES.get(instruction.standing) == target.kind:
            _drop(db, instruction)
    memories.remove(db, target.id)
    tombstones.add(db, "memory", target.uid)
    db.set_flag("scrub", 1)
    if target.kind == "automatic" and target.session_id:
        sessions.record_erased(db, target.session_id)
        tombstones.add(db, "record", target.session_id)


def scrub(db: Database) -> None:
    if not db.flag("scrub"):
        return
    with db.write():
        index.optimise(db)
    db.run("VACUUM")
    if db.number("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise StoreError("Deleted, but another process keeps old pages alive. Close it, then run `engram-hook repair`.")
    home = db.config.home
    remove(view_path(home))
    if old := listing(backup_folder(home)):
        backups.create(home)
        for path in old:
            remove(path)
    with db.write():
        db.set_flag("scrub", 0)
