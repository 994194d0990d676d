"""Listing, renaming, merging, splitting and excluding projects."""

from engram_hooks import config
from engram_hooks.project import identity, resolver
from engram_hooks.project.resolver import Caller
from engram_hooks.store import health, projects
from engram_hooks.store.connection import connect
from engram_hooks.values import Json


def listing() -> list[Json]:
    """Each project with its counts and folders."""
    with connect(config.load()) as db:
        here = resolver.named_or_here(db, name=None)
        rows = []
        for row in health.counts(db):
            project = projects.get(db, row.pop("id"))
            folders = projects.folders(db, project.parent_id or project.id)
            if project.subfolder:
                folders = [f"{folder}/{project.subfolder}" for folder in folders]
            rows.append(row | {"off": bool(project.off), "current": project == here, "folders": folders})
    return rows


def describe(name: str) -> Json:
    """The project's row of the listing."""
    with connect(config.load()) as db:
        exact = projects.named(db, name).name
    return next(row for row in listing() if row["name"] == exact)


def rename(old: str, new: str) -> tuple[str, str]:
    """Returns both names as they are stored."""
    with connect(config.load()) as db:
        project = projects.named(db, old)
        projects.rename(db, project.id, new)
        return project.name, projects.get(db, project.id).name


def merge(source: str, target: str) -> None:
    with connect(config.load()) as db:
        projects.merge(db, projects.named(db, source), projects.named(db, target))


def split(folder: str, name: str | None) -> str:
    with connect(config.load()) as db:
        return identity.split(db, folder, name).name


def switch(name: str | None, *, off: bool) -> str:
    with connect(config.load()) as db:
        project = resolver.named_or_here(db, name) or resolver.resolve(db, Caller(folder="."), create=True).project
        projects.set_off(db, project.id, off)
    return project.name
