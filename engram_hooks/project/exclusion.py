"""What `off` covers, by folder and time. The hooks, catching up, backfill and the tools all ask here.

A project that is off covers its folders and everything below them: split parts, submodules and other
repositories. The home folder is the exception, since a project there is only the sessions started in it.
"""

import os
from collections.abc import Collection

from engram_hooks.project import aliases, git, identity, paths, switches
from engram_hooks.store import pauses, projects
from engram_hooks.store.database import Database
from engram_hooks.store.pauses import Pause
from engram_hooks.store.projects import Project

_LONGEST_PATH = 1000


class Exclusion:
    """For one hook or one call. Where nothing was ever off, which is usual, it looks at no folder."""

    def __init__(self, db: Database) -> None:
        switches.keep_up(db)
        self._db = db
        self._paused = {project.id: project for project in projects.ever_paused(db)}
        self._pauses = {id: projects.pauses_of(project) for id, project in self._paused.items()}
        self._aliases = {id: set(projects.aliases(db, id)) for id in self._paused}
        self._real: dict[str, str] = {}
        self._over: dict[str, set[int]] = {}

    def over(self, project: Project | None, folder: str) -> set[int]:
        """The ids of the projects that were ever off, and that cover this project or this folder."""
        if not self._paused:
            return set()
        own = {project.id, project.parent_id} if project else set()
        return {id for id in self._paused if id in own} | self._projects_over(self._as_real(folder))

    def pauses_of(self, ids: Collection[int]) -> list[Pause]:
        return [pause for id in ids for pause in self._pauses[id]]

    def off_now(self, project: Project | None, folder: str = "") -> Project | None:
        """The project whose being off covers this project or this folder, if there is one. Its own comes first."""
        if not any(each.off for each in self._paused.values()):
            return None
        off = [self._paused[id] for id in sorted(self.over(project, folder)) if self._paused[id].off]
        return next((each for each in off if project and each.id == project.id), next(iter(off), None))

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

    def covering(self, folder: str, moment: float, besides: Collection[int]) -> Project | None:
        """For a folder that a session elsewhere has reached into. The projects `besides` do not count."""
        folder = self._as_real(folder)
        ids = (id for id in sorted(self._projects_over(folder)) if id not in besides and not paths.holds_home(folder))
        return next((self._paused[id] for id in ids if pauses.cover(self._pauses[id], moment)), None)

    def _as_real(self, folder: str) -> str:
        """Empty for what cannot be a folder."""
        if folder not in self._real:
            is_usable = os.path.isabs(folder) and "\0" not in folder and len(folder) <= _LONGEST_PATH
            self._real[folder] = paths.real(folder) if is_usable else ""
        return self._real[folder]

    def _projects_over(self, folder: str) -> set[int]:
        if folder and folder not in self._over:
            self._over[folder] = found = self._projects_at(folder)
            roots = {folder}
            if os.path.isfile(os.path.join(folder, ".git")):  # a worktree can lie far from its repository
                roots.add(git.main_root(git.discover(folder)))
            for parent in {os.path.dirname(root) for root in roots} - roots:
                if not paths.holds_home(parent):
                    found |= self._projects_over(parent)
        return self._over.get(folder, set())

    def _projects_at(self, folder: str) -> set[int]:
        """A path stays off, whatever has taken its place. Few folders can be a project under another name."""
        found = {id for id, known in self._aliases.items() if aliases.path(folder) in known}
        other_names = {aliases.worktree(folder), aliases.inode(folder)}
        may_be_known = any(other_names & known for known in self._aliases.values())
        may_be_a_part = any(project.parent_id for project in self._paused.values())
        if may_be_known or may_be_a_part or os.path.exists(os.path.join(folder, ".git")):
            found |= {project.id for project in identity.lineage(self._db, folder)} & self._paused.keys()
        return found
