"""Keeping `off` outside the store too, in a file that no environment variable moves.

So it holds when the store is deleted, and when the person's shell names another data folder than the hooks have. The
file lists each project that was ever off. A store takes in whatever another has written there, and then writes its own.
"""

import json
import os
from contextlib import suppress

from engram_hooks import config
from engram_hooks.errors import ConfigError
from engram_hooks.files import Json, private_folder, write_atomically
from engram_hooks.project import aliases, identity
from engram_hooks.protocol.text import digest
from engram_hooks.store import pauses, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.pauses import Pause
from engram_hooks.store.projects import Project

_LAST_SEEN = "off file"  # a checksum of the file, as this store last knew it
_TRUSTED = ("remote", "repo", "path")


def path() -> str:
    return os.path.join(config.fixed_home(), "off.json")


def keep_up(db: Database) -> None:
    """For whoever is about to ask what is off. The store alone serves where the file cannot be written."""
    text = _read()
    is_misdated = any(pauses.is_ahead(projects.pauses_of(each), now()) for each in projects.ever_paused(db))
    if is_misdated or text != _written(db) or digest(text) != db.flag(_LAST_SEEN):
        with suppress(OSError):
            share(db)


def share(db: Database) -> None:
    """Take in the file, and write it again."""
    with db.write():
        text = _read()
        if text and digest(text) != db.flag(_LAST_SEEN):
            _take_in(db, text)
        for project in projects.ever_paused(db):
            _correct_for_the_clock(db, project)
            identity.note_plain_folders(db, project)
        db.set_flag(_LAST_SEEN, digest(text))
    with db.write():  # apart, so that what was taken in stays if the file cannot be written
        if db.path and _read() == text != (written := _written(db)):
            private_folder(config.fixed_home())
            write_atomically(path(), written.encode())
            db.set_flag(_LAST_SEEN, digest(written))


def _read() -> str:
    try:
        with open(path(), encoding="utf-8", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _written(db: Database) -> str:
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
            f"{path()}, which says where memory is off, is damaged. Nothing is saved until you delete it. "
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
