"""What `off` covers, by folder and time. The hooks, catching up, backfill and the tools all ask here.

A project that is off covers its folders and everything below them: split parts, submodules and other
repositories. The home folder is the exception, since a project there is only the sessions started in it.
"""

import os
import re
from itertools import pairwise

from engram_hooks.project import git, identity
from engram_hooks.store import pauses, projects
from engram_hooks.store.database import Database
from engram_hooks.store.pauses import Pause
from engram_hooks.store.projects import Project

_WORD = r""""([^"\n]{1,500})"|'([^'\n]{1,500})'|((?:\\ |[^\s;&|<>()='"])+)"""
_MOST_WORDS = 400
_LONGEST_PATH = 1000


class Exclusion:
    """For one hook or one call. Where nothing was ever off, which is usual, it looks at no folder."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._paused = {project.id: project for project in projects.ever_paused(db)}
        self._pauses = {id: projects.pauses_of(project) for id, project in self._paused.items()}
        self._over: dict[str, list[int]] = {}

    def pauses_of(self, project: Project) -> list[Pause]:
        return self._pauses.get(project.id, []) + self._pauses.get(project.parent_id or 0, [])

    def off_now(self, project: Project | None, folder: str = "") -> Project | None:
        """The project whose being off covers this project or this folder, if there is one."""
        off = {id: each for id, each in self._paused.items() if each.off}
        if not off:
            return None
        ids = [project.id, project.parent_id] if project else []
        ids += self._projects_over(folder)
        return next((off[id] for id in ids if id in off), None)

    def is_in_force(self, moment: float) -> bool:
        """Whether anything was off then."""
        return any(pauses.cover(each, moment) for each in self._pauses.values())

    def covers(self, path: str, moment: float) -> bool:
        return any(pauses.cover(self._pauses.get(id, []), moment) for id in self._projects_over(path))

    def covers_command(self, command: str, folder: str, moment: float) -> bool:
        """Whether the command names a path that was off."""
        words = ["".join(groups).replace("\\ ", " ") for groups in re.findall(_WORD, command)[:_MOST_WORDS]]
        named = {word for before, word in pairwise(["", *words]) if "/" in word or before in ("cd", "pushd", "-C")}
        return any(self.covers(os.path.join(folder, os.path.expanduser(word)), moment) for word in named)

    def _projects_over(self, path: str) -> list[int]:
        if not os.path.isabs(path) or "\0" in path or len(path) > _LONGEST_PATH:
            return []
        if path not in self._over:
            found = [project.id for project in identity.lineage(self._db, path)]
            for parent in git.upwards(git.discover(path).root)[1:2]:
                found += self._projects_over(parent)
            self._over[path] = found
        return self._over[path]


def projects_off(db: Database) -> set[int]:
    """Those that are off themselves, and those that lie wholly below one that is."""
    off = {project.id: project for project in projects.ever_paused(db) if project.off}
    if not off:
        return set()
    roots = {folder for project in off.values() for folder in identity.folders(db, project)}
    found = set(off)
    for project in projects.every(db):
        folders = identity.folders(db, project)
        if project.parent_id in off or (folders and all(roots.intersection(git.upwards(f)[1:]) for f in folders)):
            found.add(project.id)
    return found
