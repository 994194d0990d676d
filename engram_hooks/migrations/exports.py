"""An export of version 1, put back into the tables that it was written from, and migrated like any store.

The caller then exports that store in the present form. So each conversion is written only once.
"""

import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime

from engram_hooks.migrations import parsers, stores
from engram_hooks.migrations.old_store import MigrationError, OldStore, Row, as_json

VERSION = 1

_WITH_THREADS, _WITH_FACTS = 7, 10  # the formats of 0.2.0's store, which has room for all of 0.1.0's, and of 0.3.0's
_FACTS = ("step_lists", "closings", "edits", "links")
_NOT_NOTES = ("instruction", "summary", "compaction", "automatic")
_DAY = 86_400


def into_store(
    document: Row, connection: sqlite3.Connection, version: int, note_days: int, redact: Callable[[str], str]
) -> None:
    """Fill an empty database, in format `version`. The document has been checked against `export_schema.LISTS`."""
    has_facts = any(document[name] for name in _FACTS) or any("lapsed" in each for each in document["memories"])
    stores.migrate(connection, _WITH_FACTS if has_facts else _WITH_THREADS)
    loader = _Loader(OldStore(connection), document, redact)
    for name in ("projects", "disabled", "sessions", "memories", "erased", *(_FACTS if has_facts else ["threads"])):
        loader.load(name)
    exported_at = _time(document, "exported_at") if isinstance(document.get("exported_at"), str) else 0
    stores.migrate(connection, version, long_ago=exported_at - note_days * _DAY)


class _Loader:
    """It has a method for an item of each of the document's lists."""

    def __init__(self, db: OldStore, document: Row, redact: Callable[[str], str]) -> None:
        self._db, self._document, self._redact = db, document, redact
        self._columns = {table.name: set(table.columns_dict) for table in db.tables}
        self._project_ids = _places(document["projects"], "uid")
        self._thread_ids = _places(document["threads"], "handoff")
        self._session_ids = {item["id"] for item in document["sessions"]}
        self._memories: dict[str, Row] = {}  # by uid
        ids = {item["id"] for item in document["memories"] if "id" in item}
        self._keeps_ids = len(ids) == len(document["memories"])

    def load(self, name: str) -> None:
        for number, item in enumerate(self._document[name]):
            try:
                getattr(self, f"_of_{name}")(item)
            except MigrationError as error:
                raise MigrationError(f"$.{name}[{number}]: {error}") from None
            except sqlite3.IntegrityError:
                raise MigrationError(f"$.{name}[{number}]: it repeats an earlier item's id or name.") from None

    def _add(self, table: str, fields: Row) -> int:
        """Of the fields, those that are columns."""
        row = {name: _storable(value) for name, value in fields.items() if name in self._columns[table]}
        return self._db.add(table, row)

    def _project_id(self, item: Row, field: str = "project") -> int:
        if item[field] not in self._project_ids:
            raise MigrationError(f"its {field} is not in the file.")
        return self._project_ids[item[field]]

    def _of_projects(self, item: Row) -> None:
        row = _only(item, "uid name subfolder off") | {"id": self._project_id(item, "uid"), "pauses": _pauses(item)}
        if item.get("parent"):
            row["parent_id"] = self._project_id(item, "parent")
        self._add("projects", row)
        for alias in set(item.get("aliases", ())):
            self._add("aliases", {"alias": alias, "project_id": row["id"]})

    def _of_disabled(self, item: Row) -> None:
        self._add("disabled", {"session_id": item["session"], "pauses": _pauses(item)})

    def _of_sessions(self, item: Row) -> None:
        row = _only(item, "id root branch head ending host attended") | _times(item, "started_at active_at")
        self._add("sessions", row | {"project_id": self._project_id(item), "importance": item["weight"]})

    def _of_memories(self, item: Row) -> None:
        kind = item["type"] if item["type"] in _NOT_NOTES else "note"
        row = {"kind": kind, "project_id": self._project_id(item), "revision": 1, "digest": 0, "root": ""}
        row |= _only(item, "uid type scope topic_key revision standing promoted_to root lapsed")
        row |= _times(item, "created_at updated_at") | self._text(kind, item) | {"files": item.get("files", {})}
        if item.get("deleted_at"):
            row["deleted_at"] = _time(item, "deleted_at")
        if item.get("session") in self._session_ids:
            row["session_id"] = item["session"]
        if self._keeps_ids:
            row["id"] = item["id"]
        row["id"] = self._add("memories", row)
        self._memories[item["uid"]] = row
        for old in item.get("revisions", ()):
            revision = {"memory_id": row["id"], "revision": old["revision"]} | _times(old, "updated_at")
            self._add("revisions", revision | self._text(kind, old))
        for turn in item.get("turns", ()):
            self._add("turns", _only(turn, "number request answer") | _times(turn, "at") | {"memory_id": row["id"]})

    def _text(self, kind: str, item: Row) -> Row:
        """Markdown is redacted before it is split, or a <private> block could be split too."""
        found = {}
        if kind == "automatic" and "record" in item:
            found = item["record"]
        elif kind not in ("note", "instruction"):
            found = item.get("sections") or parsers.split(kind, self._redact(item["content"]))
        return _only(item, "title content authors") | {"sections": found}

    def _of_erased(self, item: Row) -> None:
        self._add("tombstones", {"key": item["key"], "erased_at": _time(item, "at")})

    def _of_threads(self, item: Row) -> None:
        """Only what `threads.py` reads."""
        id = self._thread_ids[item["handoff"]]
        row = dict.fromkeys(self._columns["threads"], 0) | {"id": id, "branch": item["branch"]}
        row |= {name: _time(item, name) for name in ("closed_at", "reopened_at") if name in item}
        self._add("threads", row | {"joined_to": self._thread_ids.get(item.get("joined_to"))})
        for session_id in self._session_ids.intersection(item["sessions"]):
            self._add("members", {"session_id": session_id, "thread_id": id})
        for step in item["steps"]:
            if source := self._memories.get(step["source"]):
                row = _only(step, "number text state reason") | _times(step, "changed_at")
                self._add("next_steps", row | {"thread_id": id, "memory_id": source["id"], "created_at": 0})
        for uid in self._memories.keys() & item.get("untracked", ()):
            self._db.add("untracked", {"memory_id": self._memories[uid]["id"], "project_id": 0}, on_conflict="IGNORE")

    def _add_fact(self, table: str, item: Row, fields: Row) -> None:
        if handoff := self._memories.get(item["handoff"]):
            owners = {"memory_id": handoff["id"], "project_id": handoff["project_id"]}
            self._add(table, fields | owners | _times(item, "at"))

    def _of_step_lists(self, item: Row) -> None:
        row = _only(item, "uid branch goal checksum joining withdrawn")
        if item["steps"] is not None:
            row["steps"] = {int(step["number"]): step["text"] for step in item["steps"]}
        self._add_fact("step_lists", item, row)
        self._of_links(item, list_uid=item["uid"])

    def _of_links(self, item: Row, list_uid: str = "") -> None:
        for key in set(item["keys"]):
            self._add_fact("links", item, {"key": key, "list_uid": list_uid})

    def _of_closings(self, item: Row) -> None:
        row = _only(item, "uid step state reason session_id withdrawn")
        if not item.get("cause"):
            self._add_fact("closings", item, row)
        elif cause := self._memories.get(item["cause"]):
            self._add_fact("closings", item, row | {"cause_id": cause["id"]})

    def _of_edits(self, item: Row) -> None:
        self._add_fact("edits", item, _only(item, "root path deleted head fingerprint"))


def _places(items: list[Row], field: str) -> dict[object, int]:
    return {item[field]: place for place, item in enumerate(items, start=1)}


def _only(item: Row, names: str) -> Row:
    return {name: item[name] for name in names.split() if name in item}


def _storable(value: object) -> object:
    if isinstance(value, dict):
        value = as_json(value)
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can hold half a character, and SQLite cannot
    return value


def _pauses(item: Row) -> str:
    """The moments of turning off and on, in turn."""
    times = []
    for pause in item.get("pauses", ()):
        times.append(_time(pause, "began"))
        if not pause.get("ended"):
            break
        times.append(_time(pause, "ended"))
    return as_json(times)


def _times(item: Row, names: str) -> Row:
    return {name: _time(item, name) for name in names.split()}


def _time(item: Row, field: str) -> float:
    """A time with no zone is UTC."""
    try:
        parsed = datetime.fromisoformat(item[field].strip())
        if not 1970 <= parsed.year < 3000:
            raise ValueError
    except ValueError:
        raise MigrationError(f"{field} is not a time such as 2026-01-31T09:30:00Z.") from None
    return round(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp(), ndigits=6)
