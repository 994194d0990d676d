"""What `off` covers, by folder and time. The hooks, catching up, backfill and the tools all ask here.

A project that is off covers its folders and everything below them: split parts, submodules and other
repositories. The home folder is the exception, since a project there is only the sessions started in it.

`off` is kept outside the store too, in a file that no environment variable moves.
So it holds when the store is deleted, and when the person's shell names another data folder than the hooks have. The
file lists each project that was ever off. A store takes in whatever another has written there, and then writes its own.
"""

import json
import os
from collections.abc import Collection
from contextlib import suppress

from engram_hooks import config
from engram_hooks.errors import ConfigError
from engram_hooks.files import Json, private_folder, write_atomically
from engram_hooks.project import aliases, git, identity, paths
from engram_hooks.store import pauses, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.pauses import Pause
from engram_hooks.store.projects import Project
from engram_hooks.text.strings import digest

_LONGEST_PATH = 1000

_LAST_SEEN = "off file"  # a checksum of the file, as this store last knew it
_TRUSTED = ("remote", "repo", "path")


class Exclusion:
    """For one hook or one call. Where nothing was ever off, which is usual, it looks at no folder."""

    def __init__(self, db: Database) -> None:
        sync_off_file(db)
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


def _off_file() -> str:
    return os.path.join(config.fixed_home(), "off.json")


def sync_off_file(db: Database) -> None:
    """For whoever is about to ask what is off. The store alone serves where the file cannot be written."""
    text = _read_off_file()
    is_misdated = any(pauses.is_ahead(projects.pauses_of(each), now()) for each in projects.ever_paused(db))
    if is_misdated or text != _off_file_text(db) or digest(text) != db.flag(_LAST_SEEN):
        with suppress(OSError):
            write_off_file(db)


def write_off_file(db: Database) -> None:
    """Take in the file, and write it again."""
    with db.write():
        text = _read_off_file()
        if text and digest(text) != db.flag(_LAST_SEEN):
            _take_in(db, text)
        for project in projects.ever_paused(db):
            _correct_for_the_clock(db, project)
            identity.note_plain_folders(db, project)
        db.set_flag(_LAST_SEEN, digest(text))
    with db.write():  # apart, so that what was taken in stays if the file cannot be written
        if db.path and _read_off_file() == text != (written := _off_file_text(db)):
            private_folder(config.fixed_home())
            write_atomically(_off_file(), written.encode())
            db.set_flag(_LAST_SEEN, digest(written))


def _read_off_file() -> str:
    try:
        with open(_off_file(), encoding="utf-8", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _off_file_text(db: Database) -> str:
    items = [_item(db, project) for project in projects.ever_paused(db)]
    return json.dumps(items, indent=1) if items else ""


def _item(db: Database, project: Project) -> Json:
    item: Json = {"uid": project.uid, "name": project.name, "pauses": pauses.as_times(projects.pauses_of(project))}
    item["aliases"] = sorted(projects.aliases(db, project.id))
    if project.parent_id:
        item |= {"parent": _item(db, projects.get(db, project.parent_id)), "subfolder": project.subfolder}
    return item


def _take_in(db: Database, text: str) -> None:
    try:
        for item in json.loads(text):
            project = _project(db, item)
            theirs = pauses.from_times([float(time) for time in item["pauses"]])
            projects.set_pauses(db, project.id, pauses.updated(projects.pauses_of(project), theirs))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ConfigError(
            f"{_off_file()}, which says where memory is off, is damaged. Nothing is saved until you delete it. "
            "Then check that `engram-hook projects` lists what should be off."
        ) from None


def _project(db: Database, item: Json) -> Project:
    if known := projects.with_uid(db, item["uid"]):
        return known
    fields: Json = {"uid": item["uid"]}
    if "parent" in item:
        parent = _project(db, item["parent"])
        fields |= {"parent_id": parent.id, "subfolder": item["subfolder"]}
        same = [part for part in projects.parts(db, parent.id) if part.subfolder == item["subfolder"]]
    else:
        names = [alias for kind in _TRUSTED for alias in aliases.of_kind(item["aliases"], kind)]
        same = [project for alias in names for project in reversed(projects.with_alias(db, alias))]
        if not item["aliases"] and (named := projects.find(db, item["name"])):  # as by ENGRAM_HOOKS_PROJECT
            same = [named]
    if same:
        project = same[0]
        projects.add_aliases(db, project.id, [f"uid:{item['uid']}"])
    else:
        project = projects.create(db, item["name"], **fields)
    projects.add_aliases(db, project.id, item["aliases"])
    return project


def _correct_for_the_clock(db: Database, project: Project) -> None:
    """An `off` in the future was run by a fast clock, at some time after the last activity that this store knows of.

    A pause is only ever made longer here, since it may be the present clock that is wrong.
    """
    present = now()
    for pause in projects.pauses_of(project):
        if pause.began > present:
            projects.add_pauses(db, project.id, [Pause(began=sessions.last_activity(db, present), ended=pause.ended)])
