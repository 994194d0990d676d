"""Reading memories in, in one transaction. A memory's `uid` makes a second import change nothing."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from engram_hooks.errors import InvalidInput
from engram_hooks.files import parse_json
from engram_hooks.project import git, identity
from engram_hooks.protocol import limits, notes, summaries
from engram_hooks.protocol.limits import checked_session_id
from engram_hooks.store import index, memories, projects, sessions, tombstones
from engram_hooks.store import upstream as upstream_database
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project
from engram_hooks.transfer import formats, upstream
from engram_hooks.transfer.formats import moment
from engram_hooks.values import Json


def read(path: str) -> tuple[Json, Counter[str]]:
    """The file as a checked document of our format, and counts of what that leaves out."""
    with open(path, "rb") as file:
        data = file.read(16)
        source = upstream_database.read(path) if data == b"SQLite format 3\0" else parse_json(data + file.read(), path)
    with _at(path):
        if isinstance(source, dict) and source.get("format") == formats.NAME:
            if source.get("version") != formats.VERSION:
                raise InvalidInput(f"$.version must be {formats.VERSION}. For a later one, upgrade engram-hooks.")
            if "memories" not in source:
                raise InvalidInput("$.memories is missing.")
            formats.check(source, formats.OWN)
            return source, Counter()
        if isinstance(source, dict) and "observations" in source:
            return upstream.translate(source)
        raise InvalidInput("not an export of engram-hooks or of Engram. `engram-hook export` writes one.")


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}") from None
    except UnicodeEncodeError:
        raise InvalidInput(f"{place}: an identifier is not valid Unicode.") from None


def load(db: Database, document: Json, advance: Callable[[int], None]) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    ids: dict[str, int | None] = {}  # None: the project was forgotten here

    def owner(item: Json, field: str = "project") -> int | None:
        if item[field] not in ids:
            raise InvalidInput(f"its {field} is not in the file.")
        return ids[item[field]]

    with db.write(), index.in_bulk(db):
        for number, item in sorted(enumerate(document["projects"]), key=lambda pair: bool(pair[1].get("parent"))):
            with _at(f"$.projects[{number}]"):
                ids[item["uid"]] = _project(db, item, owner(item, "parent") if item.get("parent") else None)
        for number, item in enumerate(document["sessions"]):
            with _at(f"$.sessions[{number}]"):
                if (project_id := owner(item)) and not tombstones.erased_at(db, "session", item["id"]):
                    _session(db, item, project_id)
        for number, item in enumerate(document["memories"]):
            with _at(item.get("place") or f"$.memories[{number}]"):
                outcomes[_memory(db, item, owner(item))] += 1
            advance(1)
        with _at("$.erased"):
            tombstones.adopt(db, {db.clean(item["key"]): moment(item, "at") for item in document["erased"]})
    return outcomes


def _project(db: Database, item: Json, parent_id: int | None) -> int | None:
    uid = db.clean(item["uid"])
    if known := projects.with_uid(db, uid):
        return known.id
    if tombstones.erased_at(db, "project", f"uid:{uid}"):
        return None
    if parent_id:
        subfolder = db.clean(item.get("subfolder") or "")
        known = next((part for part in projects.parts(db, parent_id) if part.subfolder == subfolder), None)
        fields = {"uid": uid, "parent_id": parent_id, "subfolder": subfolder, "off": item.get("off", False)}
        return (known or projects.create(db, item["name"], **fields)).id
    aliases = [db.clean(alias) for alias in item.get("aliases", ())]
    recorded = [alias.removeprefix("path:") for alias in aliases if alias.startswith("path:")]
    folder = next((f for f in recorded + item.get("folders", []) if os.path.isabs(f) and os.path.isdir(f)), None)
    remotes = [alias for alias in aliases if alias.startswith("remote:")]
    known = next((found for alias in remotes for found in projects.with_alias(db, alias)), None)
    if known is None and folder:
        known = identity.find(db, folder)
        aliases += [] if known or recorded else identity.aliases(db, git.discover(folder)).values()
    elif known is None and not remotes:
        known = _namesake(db, item["name"], recorded)
        names = [path.replace("\\", "/").rpartition("/")[2] for path in recorded] or [db.clean(item["name"])]
        aliases += [] if known else map(identity.name_alias, names)
    project = known or projects.create(db, item["name"], uid=uid, off=item.get("off", False))
    projects.add_aliases(db, project.id, [*remotes, f"uid:{uid}"] if known else aliases)
    return project.id


def _namesake(db: Database, name: str, recorded: list[str]) -> Project | None:
    """A project of that name that was opened here. One still waiting for its folder may be a different one."""
    found = projects.find(db, name)
    return found if found and (not recorded or any(map(os.path.isdir, projects.folders(db, found.id)))) else None


def _session(db: Database, item: Json, project_id: int) -> None:
    fields: Json = {name: item[name] for name in ("branch", "head", "ending", "attended", "weight") if name in item}
    fields |= {"root": db.clean(item.get("root", "")), "active_at": moment(item, "active_at")}
    session = sessions.create(db, checked_session_id(item["id"]), project_id, moment(item, "started_at"), **fields)
    if fields["active_at"] > session.active_at:
        sessions.update(db, session, **fields)


def _memory(db: Database, item: Json, project_id: int | None) -> str:
    title = limits.within(limits.TITLE, "title", item["title"])
    content = limits.within(limits.CONTENT, "content", item["content"])
    kind = item["type"] if item["type"] in notes.HANDOFF_TYPES else "note"
    session = item.get("session")
    erased = tombstones.erased_at(db, "memory", item["uid"])
    if session and not sessions.find(db, session):
        erased, session = erased or tombstones.erased_at(db, "session", session), None
    if erased or project_id is None:
        return "skipped as forgotten"
    fields: Json = {name: item.get(name) for name in ("type", "scope", "topic_key", "standing", "promoted_to")}
    fields |= {name: moment(item, name) for name in ("created_at", "updated_at")}
    fields |= {"deleted_at": moment(item, "deleted_at") if item.get("deleted_at") else None}
    fields |= {"files": json.dumps({db.clean(name): db.clean(mark) for name, mark in item.get("files", {}).items()})}
    fields |= {"root": db.clean(item["root"]) if item.get("root") else ""}
    title = title.strip() or summaries.title(db.clean(content))
    memory = memories.with_uid(db, item["uid"])
    if memory is None and session and kind in ("summary", "automatic"):  # a session has one of each
        memory = next(iter(memories.of_session(db, session, kind)), None)
    if memory and memory.updated_at >= fields["updated_at"]:
        return "already here"
    outcome = "updated" if memory else "imported"
    if memory:
        fields["revision"] = max(item.get("revision", 1), memory.revision + (memory.content != content))
        memories.change(db, memory, title=title, content=content, **fields)
    else:
        # The `#id` that people know is kept, unless this store has already given it out.
        fields |= {"id": item["id"]} if item.get("id", 0) > memories.last_id(db) else {}
        fields |= {"uid": item["uid"], "session_id": session, "revision": item.get("revision", 1)}
        memory = memories.add(db, project_id, kind, title, content, **fields)
    for old in item.get("revisions", ()):
        text = (
            limits.within(limits.TITLE, "title", old["title"]),
            limits.within(limits.CONTENT, "content", old["content"]),
        )
        if old["revision"] < memory.revision:
            memories.add_revision(db, memory.id, old["revision"], moment(old, "updated_at"), *text)
    return outcome
