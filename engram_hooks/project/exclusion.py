"""What `off` covers, by folder and time. The hooks, catching up, backfill and the tools all ask here.

A project that is off covers its folders and everything below them: split parts, submodules and other
repositories. The home folder is the exception, since a project there is only the sessions started in it.
"""

import os

from engram_hooks.project import git, identity
from engram_hooks.store import pauses, projects
from engram_hooks.store.database import Database
from engram_hooks.store.pauses import Pause
from engram_hooks.store.projects import Project

_LONGEST_PATH = 1000


class Exclusion:
    """For one hook or one call. Where nothing was ever off, which is usual, it looks at no folder."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._paused = {project.id: project for project in projects.ever_paused(db)}
        self._pauses = {id: projects.pauses_of(project) for id, project in self._paused.items()}
        self._over: dict[str, list[int]] = {}

    def pauses_of(self, project: Project, folder: str) -> list[Pause]:
        """Those that cover the project or the folder."""
        if not self._paused:
            return []
        ids = {project.id, project.parent_id or 0, *self._projects_over(folder)}
        return [pause for id in ids for pause in self._pauses.get(id, [])]

    def off_now(self, project: Project | None, folder: str = "") -> Project | None:
        """The project whose being off covers this project or this folder, if there is one."""
        off = {id: each for id, each in self._paused.items() if each.off}
        if not off:
            return None
        ids = [project.id, project.parent_id] if project else []
        ids += self._projects_over(folder)
        return next((off[id] for id in ids if id in off), None)

    def hides(self, project: Project) -> bool:
        """Whether the project is off, or lies wholly below one that is."""
        if not any(each.off for each in self._paused.values()):
            return False
        known = identity.folders(self._db, project)
        parents = [git.upwards(folder)[1:2] for folder in list(filter(os.path.isdir, known)) or known]
        is_below = bool(parents) and all(parent and self.off_now(None, parent[0]) for parent in parents)
        return is_below or self.off_now(project) is not None

    def applies_since(self, moment: float) -> bool:
        """Whether anything has been off since then."""
        return any(pause.ended > moment for each in self._pauses.values() for pause in each)

    def is_in_force(self, moment: float) -> bool:
        """Whether anything was off then."""
        return any(pauses.cover(each, moment) for each in self._pauses.values())

    def covers(self, path: str, moment: float) -> bool:
        return any(pauses.cover(self._pauses.get(id, []), moment) for id in self._projects_over(path))

    def _projects_over(self, path: str) -> list[int]:
        if not os.path.isabs(path) or "\0" in path or len(path) > _LONGEST_PATH:
            return []
        if path not in self._over:
            found = [project.id for project in identity.lineage(self._db, path)]
            self._over[path] = found
            checkout = git.discover(path)
            for root in {checkout.root, git.main_root(checkout)}:  # a worktree can lie far from its repository
                for parent in git.upwards(root)[1:2]:
                    found += self._projects_over(parent)
        return self._over[path]
