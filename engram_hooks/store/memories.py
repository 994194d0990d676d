"""Memories: notes, instructions, summaries, compaction summaries and automatic records, with their revisions.

`add` and `change` are the only writers of new text. They redact, and they keep the index in step. Both take `sections`
as a dict.
"""

import json
import os
from enum import StrEnum
from typing import NamedTuple

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.store import closings, index, turns
from engram_hooks.store.database import Database, new_uid, now, slots, stored_path
from engram_hooks.store.profiles import VISIBLE
from engram_hooks.text.strings import digest, printable

UPSTREAM_UID = "engram-"  # begins the uid of what was imported from Engram
AUTHORED = ("title", "content", "topic_key")
_DATED = {*AUTHORED, "type", "scope", "promoted_to", "deleted_at"}  # an import keeps the later change to these
_RECORD = "session_id = ? AND kind = 'automatic' AND deleted_at IS NULL"
_LARGEST_ID = 2**63 - 1  # that SQLite can be asked for


# A memory's `standing` is empty, or a value of one of the next three enums. The values are stored and exported.
class Outdated(StrEnum):
    """Why a memory is not briefed."""

    PAST = "past"  # rewound, or a compaction summary that a later summary or compaction covers
    WAITING = "waiting"  # a rule that came by an import, and that the person has yet to put in force
    SUPERSEDED = "superseded"  # search still finds it, like a note that upstream Engram had replaced


class Compaction(StrEnum):
    """Whose a compaction summary is."""

    UNCONFIRMED = "unconfirmed"  # it could be a subagent's
    CURRENT = "current"  # it belongs to its session's handoff


class RuleSource(StrEnum):
    """Where an instruction came from."""

    TYPED = "typed"  # the person's own words


class Memory(NamedTuple):
    """One stored memory. Times are seconds since the epoch."""

    id: int  # the `#id`: local to this store, never reused
    uid: str  # survives export and import
    project_id: int
    session_id: str | None
    kind: str  # note, instruction, summary, compaction or automatic
    type: str  # a note's type, or else the kind
    scope: str
    topic_key: str | None
    revision: int
    standing: str | None  # past, superseded or waiting if not briefed. Other values are the hooks' own
    promoted_to: str | None
    created_at: float
    updated_at: float
    deleted_at: float | None
    digest: int  # a checksum of the content
    root: str  # the work tree in which it was written
    files: str  # JSON: a fingerprint for each file that it names
    title: str
    content: str  # Markdown
    sections: str  # JSON, for a summary or a compaction summary: the same text by section
    authors: str = "{}"  # JSON: the session that wrote each of title, content and topic_key. Empty until it changes
    profile: str = ""  # the folder of settings of the agent that saved it. Empty if it is common to all
    changed_at: float = 0.0  # when it was last reworded, deleted or restored; 0 if it never was


class Revision(NamedTuple):
    """An earlier text of a memory."""

    revision: int
    updated_at: float
    title: str
    content: str
    sections: str
    authors: str = "{}"


def select(db: Database, clause: str, *parameters: object) -> list[Memory]:
    rows = db.rows(f"SELECT * FROM memories {clause}", *parameters)
    for row in rows:
        row["root"] = os.fsdecode(row["root"])
    return [Memory(**row) for row in rows]


def _stored(fields: Json) -> Json:
    if "root" in fields:
        return fields | {"root": stored_path(fields["root"])}
    return fields


def _first(db: Database, clause: str, *parameters: object) -> Memory | None:
    return next(iter(select(db, f"{clause} LIMIT 1", *parameters)), None)


def get(db: Database, id: int, *, deleted: bool = False) -> Memory:
    if not (0 < id <= _LARGEST_ID and (memory := _first(db, f"WHERE id = ? AND {VISIBLE}", id))):
        raise InvalidInput(f"There is no memory #{id}: it was erased, or it never was. Search for it.")
    if memory.deleted_at and not deleted:
        raise InvalidInput(f"Memory #{id} is deleted. `engram-hook restore {id}` brings it back.")
    return memory


def with_ids(db: Database, ids: list[int]) -> dict[int, Memory]:
    return {memory.id: memory for memory in select(db, f"WHERE id IN ({slots(ids)})", *ids)}


def with_uid(db: Database, uid: str) -> Memory | None:
    return _first(db, "WHERE uid = ?", uid)


def with_key(db: Database, project_id: int, scope: str, type: str, key: str) -> Memory | None:
    clause = "INDEXED BY memories_by_key WHERE project_id = ? AND topic_key = ? AND scope = ? AND type = ?"
    clause += f" AND deleted_at IS NULL AND {VISIBLE} ORDER BY updated_at DESC"
    return _first(db, clause, project_id, key, scope, type)


def with_key_in_any_project(db: Database, key: str) -> list[Memory]:
    """Newest first, and the superseded last."""
    clause = "INDEXED BY memories_by_key WHERE project_id IN (SELECT id FROM projects) AND topic_key = ?"
    clause += f" AND deleted_at IS NULL AND {VISIBLE} ORDER BY standing IS ?, updated_at DESC"
    return select(db, clause, key, Outdated.SUPERSEDED)


def from_upstream(db: Database) -> list[Memory]:
    return select(db, "WHERE uid GLOB ?", f"{UPSTREAM_UID}*")


def has_any_from_upstream(db: Database, project_id: int) -> bool:
    sql = "SELECT EXISTS (SELECT 1 FROM memories WHERE uid GLOB ? AND project_id = ?)"
    return bool(db.number(sql, f"{UPSTREAM_UID}*", project_id))


def with_text(db: Database, project_id: int, content: str) -> list[Memory]:
    """Live memories that say this, whatever the spacing."""
    clause = f"WHERE project_id = ? AND digest = ? AND deleted_at IS NULL AND {VISIBLE}"
    found = select(db, clause, project_id, digest(content))
    return [memory for memory in found if memory.content.split() == content.split()]


def of_session(db: Database, session_id: str, kind: str) -> list[Memory]:
    """Newest first, deleted ones included."""
    return select(db, "WHERE session_id = ? AND kind = ? ORDER BY updated_at DESC", session_id, kind)


def saved_by(db: Database, session_id: str) -> list[Memory]:
    """Deleted ones included."""
    return select(db, "WHERE session_id = ?", session_id)


def written_by(db: Database, session_id: str, since: float) -> list[Memory]:
    """The live memories that the session has saved or corrected since then."""
    clause = "WHERE updated_at >= ? AND deleted_at IS NULL AND (session_id = ? OR instr(authors, ?))"
    return select(db, clause, since, session_id, json.dumps(session_id))


def record_of(db: Database, session_id: str) -> Memory | None:
    return _first(db, f"WHERE {_RECORD}", session_id)


def record_id(db: Database, session_id: str) -> int:
    """0 if the session has none."""
    return db.number(f"SELECT id FROM memories WHERE {_RECORD}", session_id)


def handoff_parts(db: Database, session_id: str) -> list[Memory]:
    """Its last summary, the compaction summaries that came after that, and its record."""
    last = "SELECT max(id) FROM memories WHERE session_id = ?1 AND kind = 'summary' AND deleted_at IS NULL"
    kinds = f"(id = ({last}) OR kind = 'automatic' OR (kind = 'compaction' AND standing IS NOT 'past'))"
    return select(db, f"WHERE session_id = ?1 AND {kinds} AND deleted_at IS NULL", session_id)


def latest_notes(db: Database, project_id: int, scope: str, limit: int) -> list[Memory]:
    """Newest first. Preferences are left out, since they are briefed as rules."""
    live = "kind = 'note' AND deleted_at IS NULL AND standing IS NULL AND type != 'preference'"
    if scope == "personal":
        return select(db, f"WHERE {live} AND scope = 'personal' AND {VISIBLE} ORDER BY updated_at DESC LIMIT ?", limit)
    clause = f"WHERE {live} AND scope = 'project' AND project_id = ? ORDER BY updated_at DESC LIMIT ?"
    return select(db, clause, project_id, limit)


def listed(db: Database, project_ids: list[int], type: str | None, limit: int) -> list[Memory]:
    """Newest first, with every project's personal notes. With no type, notes and instructions."""
    clause = f"WHERE (project_id IN ({slots(project_ids)}) OR scope = 'personal') AND deleted_at IS NULL AND {VISIBLE}"
    clause += " AND (type = ? OR (? IS NULL AND kind IN ('note', 'instruction'))) ORDER BY updated_at DESC LIMIT ?"
    return select(db, clause, *project_ids, type, type, limit)


def live(db: Database, project_id: int | None) -> list[Memory]:
    clause = "WHERE deleted_at IS NULL AND (?1 IS NULL OR project_id = ?1 OR scope = 'personal')"
    return select(db, f"{clause} ORDER BY updated_at DESC", project_id)


def of_project(db: Database, project_id: int) -> list[Memory]:
    """Deleted ones included."""
    return select(db, "WHERE project_id = ? ORDER BY id", project_id)


def newest(db: Database, project_id: int, limit: int = 20) -> list[Memory]:
    return select(db, "WHERE project_id = ? AND deleted_at IS NULL ORDER BY created_at DESC LIMIT ?", project_id, limit)


def last_id(db: Database) -> int:
    """The highest id ever given."""
    return db.number("SELECT seq FROM sqlite_sequence WHERE name = 'memories'")


def around(db: Database, memory: Memory, before: int, after: int) -> list[Memory]:
    """The memory among its project's neighbours in time, oldest first."""
    clause = f"WHERE project_id = ? AND deleted_at IS NULL AND {VISIBLE}"
    clause += " AND (created_at, id) {0} (?, ?) ORDER BY created_at {1}, id {1}"
    place = memory.project_id, memory.created_at, memory.id
    earlier = select(db, clause.format("<", "DESC") + " LIMIT ?", *place, before)
    return [*reversed(earlier), memory, *select(db, clause.format(">", "ASC") + " LIMIT ?", *place, after)]


def revisions(db: Database, id: int) -> list[Revision]:
    """Earlier texts, newest first."""
    columns = ", ".join(Revision._fields)
    sql = f"SELECT {columns} FROM revisions WHERE memory_id = ? ORDER BY revision DESC"
    return [Revision(**row) for row in db.rows(sql, id)]


def clean_key(db: Database, key: str | None) -> str | None:
    """None if it holds a secret. Redacted, two topics could become one, and a checksum would give the secret away."""
    key = " ".join((key or "").split())
    if db.clean(key) != printable(key):
        return None
    return db.clean(key).lower() or None


def add(db: Database, project_id: int, kind: str, title: str, content: str, **fields: object) -> Memory:
    moment = fields.get("updated_at") or now()
    row: Json = {"uid": new_uid(), "project_id": project_id, "kind": kind, "type": kind, "scope": "project"}
    row |= {"revision": 1, "created_at": moment, "updated_at": moment, "root": "", "files": "{}", "sections": "{}"}
    row |= dict.fromkeys(("session_id", "topic_key", "standing", "promoted_to", "deleted_at"))
    row |= _clean(db, {"title": title, "content": content, **fields})
    with db.write():
        row.setdefault("profile", _profile_of(db, row["session_id"]))
        row["id"] = db.insert("memories", _stored(row))
        memory = Memory(**row)
        _index(db, memory, fresh=True)
    return memory


def _profile_of(db: Database, session_id: str | None) -> str:
    """A session that is caught up on can be another profile's than the connection's."""
    row = db.run("SELECT profile FROM sessions WHERE id = ?", session_id).fetchone()
    return str(row[0]) if row else ""


def last_change(memory: Memory) -> float:
    return max(memory.updated_at, memory.deleted_at or 0, memory.changed_at)


def change(db: Database, memory: Memory, by: str | None = None, **fields: object) -> Memory:
    """Returns the memory as it now is. Text that a note or summary loses becomes a revision.

    `by` is the session that wrote the new text, if that is not the memory's own.
    """
    changed = {name: value for name, value in _clean(db, fields).items() if getattr(memory, name) != value}
    if not changed:
        return memory
    if changed.keys() & ({"deleted_at"} if memory.kind == "automatic" else _DATED) and "changed_at" not in fields:
        changed["changed_at"] = now()
    if changed.get("scope") == "personal" and db.profile:
        changed["profile"] = db.profile
    author = memory.session_id if by is None else by
    written = dict.fromkeys(changed.keys() & {"topic_key"}, author)
    with db.write():
        if changed.keys() & {"title", "content"} and memory.kind != "automatic":
            add_revision(db, memory.id, as_a_revision(memory)._replace(authors=json.dumps(authors_of(memory, memory))))
            written |= dict.fromkeys(fields.keys() & {"title", "content"}, author)
            changed.setdefault("authors", json.dumps(authors_of(memory, memory) | written))
            changed.setdefault("revision", memory.revision + 1)
        elif changed.keys() & {"topic_key", "session_id"} and memory.kind == "note" and "authors" not in fields:
            changed["authors"] = json.dumps(authors_of(memory, memory) | written)
        db.update("memories", memory.id, _stored(changed))
        memory = memory._replace(**changed)
        if changed.keys() & {"title", "content", "sections", "topic_key", "type", "scope", "deleted_at"}:
            _index(db, memory, fresh=False)
        if "deleted_at" in changed:
            for (id,) in db.run("SELECT id FROM turns WHERE memory_id = ?", memory.id).fetchall():
                turns.queue_for_indexing(db, id)
            closings.update_open_lists(db, [memory.id, *closings.changed_by(db, memory.id)])
    return memory


def as_a_revision(memory: Memory) -> Revision:
    return Revision(**{name: getattr(memory, name) for name in Revision._fields})


def replace_title(db: Database, memory: Memory, title: str) -> None:
    """In its revisions too, and with no new revision, since the old title is being erased."""
    db.run("UPDATE revisions SET title = ? WHERE memory_id = ? AND title = ?", title, memory.id, memory.title)
    db.update("memories", memory.id, {"title": title})
    _index(db, memory._replace(title=title), fresh=False)


def authors_of(text: Memory | Revision, memory: Memory) -> dict[str, str | None]:
    """For the memory itself or one of its revisions."""
    return dict.fromkeys(AUTHORED, memory.session_id) | dict(json.loads(text.authors))


def add_revision(db: Database, id: int, old: Revision) -> None:
    row = _clean(db, {"title": old.title, "content": old.content, "sections": json.loads(old.sections)})
    sql = "INSERT OR IGNORE INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.run(sql, id, old.revision, old.updated_at, row["title"], row["content"], row["sections"], old.authors)


def remove(db: Database, id: int) -> None:
    """Drop the rows. `erase` also removes their traces from the files."""
    index.remove_turns(db, id)
    index.remove(db, id)
    changed = closings.changed_by(db, id)
    db.run("DELETE FROM memories WHERE id = ?", id)
    closings.update_open_lists(db, changed)


def join_records(db: Database, record: Memory, other: Memory) -> Memory:
    """Of one session, which went on while one of them was deleted. `other` is no more."""
    for table in ("turns", "facts", "edits", "closings"):
        db.run(f"UPDATE OR IGNORE {table} SET memory_id = ? WHERE memory_id = ?", record.id, other.id)
    ids = db.run("SELECT id FROM turns WHERE memory_id = ? AND NOT rewound ORDER BY at", record.id).fetchall()
    for number, (id,) in enumerate(ids, start=1):
        db.update("turns", id, {"number": number})
    files = json.dumps(json.loads(record.files) | json.loads(other.files))
    record = change(db, record, content="", files=files, updated_at=max(record.updated_at, other.updated_at))
    remove(db, other.id)
    return record


def clear_journal(db: Database, record_id: int) -> None:
    """So that its rows can be written again."""
    index.remove_turns(db, record_id)
    for table in ("turns", "facts"):
        db.run(f"DELETE FROM {table} WHERE memory_id = ?", record_id)


def _clean(db: Database, fields: Json) -> Json:
    for name in ("title", "promoted_to"):
        if fields.get(name):
            fields[name] = " ".join(db.clean(fields[name]).split())
    if "topic_key" in fields:
        fields["topic_key"] = clean_key(db, fields["topic_key"])
    if "sections" in fields:
        fields["sections"] = json.dumps(db.clean_each(fields["sections"]), ensure_ascii=False, separators=(",", ":"))
    if "content" in fields:
        fields["content"] = db.clean(fields["content"]).strip()
        fields["digest"] = digest(fields["content"])
    return fields


def _index(db: Database, memory: Memory, fresh: bool) -> None:
    if memory.kind == "automatic" or (memory.kind == "compaction" and db.added_in_bulk is None):  # a hook writes these
        index.queue(db, memory.id)
        return

    if not fresh:
        index.remove(db, memory.id)
    if db.added_in_bulk is not None:
        db.added_in_bulk.add(memory.id)
    elif not memory.deleted_at:
        index.add(db, memory._asdict())
