"""Projects, and the aliases by which folders are recognised as theirs."""

from collections.abc import Iterable
from typing import NamedTuple

from engram_hooks.errors import InvalidInput, UnknownProject
from engram_hooks.files import Json
from engram_hooks.store import index, pauses, profiles
from engram_hooks.store.database import Database, new_uid, now, slots, stored_path
from engram_hooks.store.pauses import Pause
from engram_hooks.text.strings import one_line, printable

_LONGEST_NAME = 80
_LONGEST_QUALIFIED_NAME = 200
_MOST_SUGGESTED = 20


class Project(NamedTuple):
    id: int
    uid: str
    name: str
    parent_id: int | None
    subfolder: str | None
    off: int
    pauses: str = "[]"  # as `pauses.py` stores them


def _select(db: Database, clause: str, *parameters: object) -> list[Project]:
    return [Project(**row) for row in db.rows(f"SELECT * FROM projects {clause}", *parameters)]


def get(db: Database, id: int) -> Project:
    return _select(db, "WHERE id = ?", id)[0]


def every(db: Database) -> list[Project]:
    return _select(db, "ORDER BY name")


def with_uid(db: Database, uid: str) -> Project | None:
    """The project, or the one that it was merged into."""
    return next(iter(_select(db, "WHERE uid = ?", uid) or with_alias(db, f"uid:{uid}")), None)


def parts(db: Database, id: int) -> list[Project]:
    """The subfolders declared as projects of their own, deepest first."""
    return _select(db, "WHERE parent_id = ? ORDER BY length(subfolder) DESC", id)


def with_alias(db: Database, alias: str) -> list[Project]:
    return _select(db, "WHERE id IN (SELECT project_id FROM aliases WHERE alias = ?) ORDER BY id", alias)


def find(db: Database, name: str) -> Project | None:
    return next(iter(_select(db, "WHERE name = ?", one_line(db.clean(name), _LONGEST_QUALIFIED_NAME))), None)


def named(db: Database, name: str) -> Project:
    """Another profile's project is not even named."""
    project = find(db, name)
    if project and not profiles.is_anothers(db, project.id):
        return project
    names = [each.name for each in every(db) if not profiles.is_anothers(db, each.id)]
    known = ", ".join(names[:_MOST_SUGGESTED]) or "none yet"
    raise UnknownProject(f"No project has that name. Leave it out, or use one of: {known}.")


def aliases(db: Database, id: int) -> list[str]:
    return [row[0] for row in db.run("SELECT alias FROM aliases WHERE project_id = ?", id)]


def folders(db: Database, id: int) -> list[str]:
    return [alias.removeprefix("path:") for alias in aliases(db, id) if alias.startswith("path:")]


def folders_under(db: Database, prefix: str) -> list[str]:
    """Of any project."""
    sql = "SELECT DISTINCT alias FROM aliases WHERE alias > ?1 AND alias < ?1 || char(1114111)"
    return [alias.removeprefix("path:") for (alias,) in db.run(sql, f"path:{printable(prefix)}")]


def create(db: Database, name: str, qualifier: str = "", **fields: object) -> Project:
    """Names are unique: a second `api` is `QUALIFIER/api`, or failing that `api-2`."""
    name = one_line(db.clean(name), _LONGEST_NAME) or "project"
    candidate, number = name, 1
    if qualifier and find(db, name):
        candidate = f"{one_line(db.clean(qualifier), _LONGEST_NAME)}/{name}"
    while find(db, candidate):
        number += 1
        candidate = f"{name}-{number}"
    return get(db, db.insert("projects", {"uid": new_uid(), "name": candidate, **fields}))


def add_aliases(db: Database, id: int, new: Iterable[str]) -> None:
    for alias in new:
        db.run("INSERT OR IGNORE INTO aliases VALUES (?, ?)", alias, id)


def remove_aliases(db: Database, id: int, old: Iterable[str]) -> None:
    for alias in old:
        db.run("DELETE FROM aliases WHERE alias = ? AND project_id = ?", alias, id)


def has_memories(db: Database, id: int) -> bool:
    return bool(db.number("SELECT 1 FROM memories WHERE project_id = ? LIMIT 1", id))


def ever_paused(db: Database) -> list[Project]:
    return _select(db, "WHERE off OR pauses != '[]' ORDER BY id")


def pauses_of(project: Project) -> list[Pause]:
    return pauses.load(project.pauses)


def set_off(db: Database, id: int, off: bool) -> None:
    with db.write():
        if off:
            add_pauses(db, id, [Pause(began=now())])
        else:
            set_pauses(db, id, pauses.closed(pauses_of(get(db, id)), now()))


def add_pauses(db: Database, id: int, more: list[Pause]) -> None:
    """An open one turns the project off."""
    set_pauses(db, id, pauses_of(get(db, id)) + more)


def set_pauses(db: Database, id: int, found: list[Pause]) -> None:
    db.update("projects", id, {"off": pauses.is_open(found), "pauses": pauses.dump(found)})


def rename(db: Database, id: int, name: str) -> None:
    name = one_line(db.clean(name), _LONGEST_NAME)
    with db.write():
        if not name or ((taken := find(db, name)) and taken.id != id):
            raise InvalidInput("That name is empty or taken. Choose another, or use `engram-hook projects merge`.")
        db.update("projects", id, {"name": name})


def merge(db: Database, source: Project, target: Project) -> None:
    """Move all of `source` into `target`. Notes that share a topic key are both kept; the newer takes updates."""
    if source.id == target.id:
        raise InvalidInput("A project cannot be merged into itself. Name two different ones.")
    with db.write():
        index.move(db, source.id, target.id)
        add_pauses(db, target.id, pauses_of(source))  # a merge never turns memory back on
        add_aliases(db, target.id, [*aliases(db, source.id), f"uid:{source.uid}"])
        for table in ("memories", "sessions", "edits", "step_lists"):
            db.run(f"UPDATE {table} SET project_id = ? WHERE project_id = ?", target.id, source.id)
        if target.parent_id == source.id:
            db.update("projects", target.id, {"parent_id": None, "subfolder": None})
        db.run("UPDATE projects SET parent_id = ? WHERE parent_id = ?", target.id, source.id)
        db.run("DELETE FROM projects WHERE id = ?", source.id)


def move_work(db: Database, source: Project, target: Project, roots: list[str]) -> None:
    """Move the sessions that ran in these work trees, and what was saved there. The caller holds the lock."""
    stored = [stored_path(root) for root in roots]
    in_the_roots = f"root IN ({slots(stored)})"
    db.run(f"UPDATE sessions SET project_id = ? WHERE project_id = ? AND {in_the_roots}", target.id, source.id, *stored)
    theirs = f"session_id IN (SELECT id FROM sessions WHERE project_id = ?) OR (session_id IS NULL AND {in_the_roots})"
    db.run(
        f"UPDATE memories SET project_id = ? WHERE project_id = ? AND ({theirs})",
        target.id,
        source.id,
        target.id,
        *stored,
    )
    moved = "SELECT id FROM memories WHERE project_id = ?1"
    for table in ("edits", "step_lists"):
        db.run(f"UPDATE {table} SET project_id = ?1 WHERE memory_id IN ({moved})", target.id)
    rows = db.run(f"{moved} UNION ALL SELECT -id FROM turns WHERE memory_id IN ({moved})", target.id).fetchall()
    index.update_rows(db, [id for (id,) in rows])


def counts(db: Database) -> list[Json]:
    """For each project, how many sessions and memories of each kind it has."""
    kinds = ", ".join(
        f"(SELECT count(*) FROM memories WHERE project_id = p.id AND {condition}) AS {name}"
        for name, condition in (
            ("notes", "kind = 'note' AND deleted_at IS NULL"),
            ("summaries", "kind = 'summary' AND deleted_at IS NULL"),
            ("compactions", "kind = 'compaction' AND deleted_at IS NULL"),
            ("automatic", "kind = 'automatic' AND deleted_at IS NULL"),
            ("deleted", "deleted_at IS NOT NULL"),
        )
    )
    handoffs = "(SELECT count(*) FROM sessions WHERE project_id = p.id AND importance) AS sessions"
    return db.rows(f"SELECT id, name, off, {handoffs}, {kinds} FROM projects AS p ORDER BY name")
