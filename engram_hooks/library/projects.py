"""Listing, renaming, merging, splitting and excluding projects."""

import os
from typing import NamedTuple

from engram_hooks import config
from engram_hooks.files import Json
from engram_hooks.project import aliases, exclusion, git, identity, resolver
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.resolver import Caller
from engram_hooks.store import connection, projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project


def listing() -> list[Json]:
    """Each project with its counts and folders."""

    def listed(db: Database) -> list[Json]:
        here = resolver.named_or_here(db, name=None)
        rows, covering = [], Exclusion(db)
        for row in projects.counts(db):
            project = projects.get(db, row.pop("id"))
            folders = identity.folders(db, project)
            rows.append(row | {"off": covering.hides(project), "current": project == here, "folders": folders})
        return rows

    return connection.read(config.load(), listed)


def names() -> dict[int, str]:
    return connection.read(config.load(), lambda db: {project.id: project.name for project in projects.every(db)})


def describe(name: str) -> Json:
    """The project's row of the listing."""
    with connection.connect(config.load()) as db:
        exact = projects.named(db, name).name
    return next(row for row in listing() if row["name"] == exact)


def rename(old: str, new: str) -> tuple[str, str]:
    """Returns both names as they are stored."""
    with connection.connect(config.load()) as db:
        project = projects.named(db, old)
        projects.rename(db, project.id, new)
        return project.name, projects.get(db, project.id).name


def merge(source: str, target: str) -> None:
    with connection.connect(config.load()) as db:
        exclusion.sync_off_file(db)
        projects.merge(db, projects.named(db, source), projects.named(db, target))
        exclusion.sync_off_file(db)


def split(folder: str, name: str | None) -> str:
    with connection.connect(config.load()) as db:
        return identity.split(db, folder, name).name


class Switched(NamedTuple):
    name: str
    is_home: bool  # so `off` does not cover the folders below
    is_above: bool  # the command was run in one of its subfolders
    still_off: str  # why, if a project above it is off


def switch(name: str | None, *, off: bool) -> Switched:
    with connection.connect(config.load()) as db:
        project = resolver.named_or_here(db, name) or resolver.resolve(db, Caller(folder="."), create=True).project
        projects.set_off(db, project.id, off)
        folders = identity.folders(db, project)
        if off:
            _remember_worktrees(db, project, folders)
        exclusion.write_off_file(db)
        still_off = ""
        if not off and (above := Exclusion(db).off_now(project, next(iter(folders), ""))):
            still_off = (
                f"Its folder is covered by {above.name}, which is off. {resolver.how_to_turn_on(above, project)}"
            )
    is_above = not name and any(os.path.realpath(".").startswith(os.path.join(each, "")) for each in folders)
    return Switched(
        is_above=is_above,
        name=project.name,
        is_home=os.path.realpath(os.path.expanduser("~")) in folders,
        still_off=still_off,
    )


def _remember_worktrees(db: Database, project: Project, folders: list[str]) -> None:
    """So that `backfill` knows whose they were once they have been removed."""
    checkouts = [checkout for checkout in map(git.discover, folders) if checkout.git_dir]
    known = [aliases.worktree(folder) for checkout in checkouts for folder in git.worktrees(checkout)]
    with db.write():
        projects.add_aliases(db, project.parent_id or project.id, known)
