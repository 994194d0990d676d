"""Reading memories in, in one transaction. A memory's `uid` makes a second import change nothing."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping

from engram_hooks import hosts
from engram_hooks.config import Config
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, parse_json
from engram_hooks.journal import checkpoint, record_text
from engram_hooks.journal.record import Record
from engram_hooks.migrations import export_schema, exports
from engram_hooks.project import aliases, git, identity
from engram_hooks.store import (
    closings,
    connection,
    edits,
    erase,
    facts,
    index,
    memories,
    pauses,
    projects,
    rules,
    sessions,
    step_lists,
    tombstones,
    turns,
)
from engram_hooks.store import upstream as upstream_database
from engram_hooks.store.closings import TICK, Closing, ClosingState
from engram_hooks.store.database import Database
from engram_hooks.store.edits import Edit
from engram_hooks.store.facts import Fact
from engram_hooks.store.memories import Memory, Outdated, Revision
from engram_hooks.store.pauses import OPEN, Pause
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Importance, Position
from engram_hooks.store.step_lists import StepList
from engram_hooks.store.turns import Remark, Stopped, TurnRow
from engram_hooks.text import limits, note_format, summary_format
from engram_hooks.text.limits import checked_session_id
from engram_hooks.text.strings import printable
from engram_hooks.transfer import exporting, formats, sync_folder, upstream
from engram_hooks.transfer.formats import errors_at, moment, within

_SQLITE = b"SQLite format 3\0"

_LONGEST_KEY = 100
_NOT_THE_NEWEST = "a later summary on its branch cannot say what it continues"


def read(path: str, config: Config) -> tuple[Json, Counter[str]]:
    """The file or folder as a checked document of our format, and counts of what that leaves out."""
    if os.path.isdir(path):
        return _read_folder(path, config)
    if os.path.basename(path) == sync_folder.MANIFEST:
        return _read_folder(os.path.dirname(path) or ".", config)
    with open(path, "rb") as file:
        data = file.read(len(_SQLITE))
        source: object
        if data == _SQLITE:
            source = upstream_database.read(path)
        else:
            source = parse_json(data + file.read(), path)
    with errors_at(path):
        if isinstance(source, dict) and source.get("format") == formats.NAME:
            return _in_the_present_form(source, config) | {"deletions": {}, "is_translated": False}, Counter()
        if isinstance(source, dict) and "observations" in source:
            return upstream.translate(source)
        raise InvalidInput("not an export of engram-hooks or of Engram. `engram-hook export` writes one.")


def _in_the_present_form(export: Json, config: Config) -> Json:
    if export.get("version") not in (exports.VERSION, formats.VERSION):
        raise InvalidInput(f"$.version must be at most {formats.VERSION}. For a later one, upgrade engram-hooks.")
    if "memories" not in export:
        raise InvalidInput("$.memories is missing.")
    if export["version"] == formats.VERSION:
        formats.check(export, formats.OWN)
        return export
    formats.check(export, export_schema.LISTS)
    with connection.from_old_export(export, config) as db:
        return exporting.document(db, only=None)


def _read_folder(folder: str, config: Config) -> tuple[Json, Counter[str]]:
    """Upstream's data folder and its sync folder are both called `.engram`."""
    if os.path.isfile(database := os.path.join(folder, "engram.db")):
        return read(database, config)
    if not os.path.isfile(os.path.join(folder, sync_folder.MANIFEST)):
        raise InvalidInput(
            f"{folder} has no {sync_folder.MANIFEST}. Name the .engram folder that `engram sync` writes."
        )
    above = os.path.dirname(os.path.abspath(folder))
    repository = above if git.discover(above).git_dir else ""
    source, unread = sync_folder.read(folder)
    document, left_out = upstream.translate(source, repository, is_shared=True)
    return document, left_out + unread


def load(db: Database, document: Json, advance: Callable[[int], None], same_ids: bool = False) -> Counter[str]:
    """`same_ids` says that this store has left the document's ids free for it."""
    outcomes: Counter[str] = Counter()
    ids: dict[str, int | None] = {}  # None: the project was forgotten here

    def owner(item: Json, field: str = "project") -> int | None:
        if item[field] not in ids:
            raise InvalidInput(f"its {field} is not in the file.")
        return ids[item[field]]

    with db.write(), index.in_bulk(db):
        if document.get("is_translated"):
            upstream.recognise(db, document)
        for number, item in sorted(enumerate(document["projects"]), key=lambda pair: bool(pair[1].get("parent"))):
            with errors_at(f"$.projects[{number}]"):
                id = ids[item["uid"]] = _project(db, item, owner(item, "parent") if item.get("parent") else None)
                if id:
                    _pauses_of_project(db, id, item)
        for number, item in enumerate(document.get("disabled", ())):
            with errors_at(f"$.disabled[{number}]"):
                _pauses_of_session(db, item)
        for number, item in enumerate(document["sessions"]):
            with errors_at(f"$.sessions[{number}]"):
                if (project_id := owner(item)) and not tombstones.erased_at(db, "session", item["id"]):
                    _session(db, item, project_id)
        untold = {item["rule"] for item in document.get("rule_news", ())}
        waiting = {item["rule"] for item in document.get("waiting", ())}
        for number, item in enumerate(document["memories"]):
            if item["uid"] in waiting and same_ids:  # this store's own, brought back by a repair
                item["standing"] = Outdated.WAITING
            with errors_at(item.get("place") or f"$.memories[{number}]"):
                outcome = _memory(db, item, owner(item), same_ids)
                if outcome == "imported" and item["uid"] in untold and (rule := _known(db, item)):
                    rules.add_news(db, rule, session_id="")
            outcomes[outcome] += 1
            advance(1)
        for place, row in document.get("deletions", {}).items():
            with errors_at(place):
                outcomes[_delete(db, row)] += 1
        _open_work(db, document)
        for project_id in filter(None, ids.values()):
            _close_all_but_the_newest(db, project_id)
        with errors_at("$.erased"):
            outcomes += _take_tombstones(db, {db.clean(item["key"]): moment(item, "at") for item in document["erased"]})
        erase.words_of_forgotten_sessions(db)
    return outcomes


def _take_tombstones(db: Database, erased: dict[str, float]) -> Counter[str]:
    """A memory that is here is only deleted. A file can hide a memory, but it takes the person to erase one."""
    outcomes: Counter[str] = Counter()
    for key, at in list(erased.items()):
        if key.startswith("memory:") and (memory := memories.with_uid(db, key.removeprefix("memory:"))):
            del erased[key]
            if not memory.deleted_at and memories.last_change(memory) < at:
                closings.link_around(db, memory.id)
                memories.change(db, memory, deleted_at=at, changed_at=at)
                outcomes["deleted, since they were forgotten there"] += 1
    tombstones.adopt(db, erased)
    return outcomes


def _delete(db: Database, observation: Json) -> str:
    """Upstream has deleted it, perhaps since an earlier import."""
    memory, at = memories.with_uid(db, observation["uid"]), moment(observation, "deleted_at")
    if memory is None or memory.deleted_at or memories.last_change(memory) > at:
        return "skipped as deleted"
    memories.change(db, memory, deleted_at=at, changed_at=at)
    return "deleted"


def _open_work(db: Database, document: Json) -> None:
    found = (
        (item["uid"], _known(db, item)) for item in document["memories"] if item["type"] in note_format.HANDOFF_TYPES
    )
    importer = _OpenWorkImporter(db, {uid: memory for uid, memory in found if memory})
    for part in formats.OPEN_WORK_PARTS:
        for number, item in enumerate(document.get(part, ())):
            with errors_at(f"$.{part}[{number}]"):
                importer.add(part, item)


def _known(db: Database, item: Json) -> Memory | None:
    """A session has one record, whichever store first read its transcript."""
    memory = memories.with_uid(db, item["uid"])
    if memory is None and item.get("session") and item["type"] == "automatic":
        return next(iter(memories.of_session(db, item["session"], item["type"])), None)
    return memory


def _project(db: Database, item: Json, parent_id: int | None) -> int | None:
    uid = db.clean(item["uid"])
    if known := projects.with_uid(db, uid):
        return known.id
    if tombstones.erased_at(db, "project", f"uid:{uid}"):
        return None
    if parent_id:
        subfolder = db.clean(item.get("subfolder") or "")
        known = next((part for part in projects.parts(db, parent_id) if part.subfolder == subfolder), None)
        return (known or projects.create(db, item["name"], uid=uid, parent_id=parent_id, subfolder=subfolder)).id
    kept = [db.clean(alias) for alias in item.get("aliases", ())]
    recorded = [alias.removeprefix("path:") for alias in kept if alias.startswith("path:")]
    folder = next((f for f in recorded + item.get("folders", []) if os.path.isabs(f) and os.path.isdir(f)), None)
    remotes = [alias for alias in kept if alias.startswith("remote:")]
    known = next((found for alias in remotes for found in projects.with_alias(db, alias)), None)
    if known is None and folder:
        known = identity.find(db, folder)
        if not known and not recorded:
            kept += aliases.every(identity.aliases_of(db, git.discover(folder)))
    elif known is None and not remotes:
        known = _namesake(db, item["name"], recorded)
        names = [path.replace("\\", "/").rpartition("/")[2] for path in recorded] or [db.clean(item["name"])]
        kept += map(aliases.name, names)
    if known:
        projects.add_aliases(db, known.id, [*remotes, *aliases.of_kind(kept, "worktree"), f"uid:{uid}"])
        return known.id
    project = projects.create(db, item["name"], uid=uid)
    projects.add_aliases(db, project.id, kept)
    return project.id


def _namesake(db: Database, name: str, recorded: list[str]) -> Project | None:
    """A project of that name that was opened here. One still waiting for its folder may be a different one."""
    found = projects.find(db, name) or (None if recorded else _with_a_remote_named(db, name))
    if found and recorded and not any(map(os.path.isdir, projects.folders(db, found.id))):
        return None
    return found


def _with_a_remote_named(db: Database, name: str) -> Project | None:
    """Engram calls a project after its remote."""
    found = [
        project for project in projects.every(db) if aliases.has_a_remote_named(projects.aliases(db, project.id), name)
    ]
    return found[0] if len(found) == 1 else None


def _session(db: Database, item: Json, project_id: int) -> None:
    id, active_at = checked_session_id(item["id"]), moment(item, "active_at")
    position = Position(root=db.clean(item.get("root", "")), branch=item.get("branch", ""), head=item.get("head", ""))
    session = sessions.find(db, id)
    if session is None:
        started_at, attended = moment(item, "started_at"), item.get("attended", True)
        host, profile = item.get("host", hosts.DEFAULT), item.get("profile", "")
        if host not in hosts.TITLES:
            host = hosts.UNKNOWN
        session = sessions.begin(
            db, id, project_id, started_at, position, host=host, attended=attended, profile=profile
        )
        is_later = True
    else:
        is_later = active_at > session.active_at
    if "taken_over_at" in item:
        sessions.taken_over(db, session, moment(item, "taken_over_at"))
    if not is_later:
        return
    sessions.active(db, session, active_at, Importance(item["weight"]), position)
    sessions.ended(db, session, item.get("ending", session.ending))


def _memory(db: Database, item: Json, project_id: int | None, same_ids: bool) -> str:
    kind = item["type"] if item["type"] in note_format.OTHER_KINDS else "note"
    title, content, found = _text(db, kind, item)
    session = item.get("session")
    erased = tombstones.erased_at(db, "memory", item["uid"])
    if session and not sessions.find(db, session):
        erased, session = erased or tombstones.erased_at(db, "session", session), None
    if erased or project_id is None:
        return "skipped as forgotten"
    fields = _fields(db, item)
    fields["sections"] = found
    memory = _known(db, item)
    if memory is None:
        # The `#id` that people know, unless it was given out here.
        if item.get("id", 0) > memories.last_id(db) or (same_ids and not memories.with_ids(db, [item["id"]])):
            fields["id"] = item["id"]
        fields |= {"uid": item["uid"], "session_id": session, "revision": item.get("revision", 1)}
        fields["profile"] = item.get("profile", "")
        memory, outcome = memories.add(db, project_id, kind, title, content, **fields), "imported"
    elif kind == "automatic" and fields["updated_at"] <= memory.updated_at:  # its journal is no longer than ours
        return _delete_or_restore(db, memory, fields)
    elif kind == "automatic" or memories.last_change(memory) < _last_change(fields):
        if memory.content == content:
            revision = memory.revision
        else:
            revision = memory.revision + 1
        fields["revision"] = max(item.get("revision", 1), revision)
        if kind == "automatic" and memory.changed_at > fields["changed_at"]:  # it was deleted or restored here since
            fields |= {"deleted_at": memory.deleted_at, "changed_at": memory.changed_at}
        _relink_continuations(db, memory, fields["deleted_at"])
        memory = memories.change(db, memory, title=title, content=content, **fields)
        outcome = "updated"
    elif fields["standing"] == "superseded" and memory.standing is None:  # upstream does not date that change
        memories.change(db, memory, standing="superseded")
        return "updated"
    else:
        return "already here"
    if kind == "summary":
        _step_list(db, memory, item.get("list"))
    if kind == "automatic":
        _replace_journal(db, memory, item)
        if memory.content == record_text.markdown(Record(db, memory)):  # its rows give it
            memory = memories.change(db, memory, content="")
        checkpoint.take_as_read(db, memory)
    for old in item.get("revisions", ()):
        title, content, found = _text(db, kind, old)
        if old["revision"] < memory.revision:
            text = {"title": title, "content": content, "sections": json.dumps(found), "authors": _authors(old)}
            memories.add_revision(
                db, memory.id, Revision(revision=old["revision"], updated_at=moment(old, "updated_at"), **text)
            )
    return outcome


def _relink_continuations(db: Database, memory: Memory, deleted_at: float | None) -> None:
    """As when a summary is deleted or restored here."""
    if deleted_at and not memory.deleted_at:
        closings.link_around(db, memory.id)
    elif memory.deleted_at and not deleted_at:
        closings.unlink_around(db, memory.id)


def _last_change(fields: Json) -> float:
    return float(max(fields["updated_at"], fields["deleted_at"] or 0, fields["changed_at"]))


def _delete_or_restore(db: Database, record: Memory, fields: Json) -> str:
    is_later = max(fields["deleted_at"] or 0, fields["changed_at"]) > max(record.deleted_at or 0, record.changed_at)
    if not is_later or bool(record.deleted_at) == bool(fields["deleted_at"]):
        return "already here"
    if record.deleted_at and (later := memories.record_of(db, record.session_id or "")):
        record = memories.join_records(db, record, later)
    memories.change(db, record, deleted_at=fields["deleted_at"], changed_at=fields["changed_at"])
    return "updated"


def _text(db: Database, kind: str, item: Json) -> tuple[str, str, Json]:
    """The title, content and sections of a memory or a revision."""
    title = within(limits.TITLE, "title", item["title"]).strip()
    content = within(limits.CONTENT, "content", item["content"])
    found: Json = {}
    if kind in ("summary", "compaction"):
        found = item.get("sections") or summary_format.parse(kind, db.clean(content))
    return title or summary_format.title(summary_format.parse("compaction", db.clean(content))), content, found


def _fields(db: Database, item: Json) -> Json:
    fields: Json = {name: item.get(name) for name in ("type", "scope", "topic_key", "standing", "promoted_to")}
    fields |= {name: moment(item, name) for name in ("created_at", "updated_at")}
    fields["changed_at"] = moment(item, "changed_at") if "changed_at" in item else 0.0
    fields["deleted_at"] = None
    if item.get("deleted_at"):
        fields["deleted_at"] = moment(item, "deleted_at")
    fields["files"] = json.dumps({db.clean(name): db.clean(mark) for name, mark in item.get("files", {}).items()})
    fields["root"], fields["authors"] = db.clean(item.get("root", "")), _authors(item)
    return fields


def _authors(item: Json) -> str:
    return json.dumps({name: id and checked_session_id(id) for name, id in item.get("authors", {}).items()})


def _pauses_of_project(db: Database, id: int, item: Json) -> None:
    theirs = _pauses(item.get("pauses", []))
    if item.get("off") and not pauses.is_open(theirs):  # it does not say since when
        theirs.append(Pause(began=0))
    projects.add_pauses(db, id, _not_ended_here(theirs, projects.pauses_of(projects.get(db, id))))


def _pauses_of_session(db: Database, item: Json) -> None:
    ours = pauses.of_session(db, item["session"])
    pauses.add_to_session(db, item["session"], _not_ended_here(_pauses(item["pauses"]), ours))


def _pauses(items: list[Json]) -> list[Pause]:
    return [
        Pause(began=moment(item, "began"), ended=moment(item, "ended") if item.get("ended") else OPEN) for item in items
    ]


def _not_ended_here(theirs: list[Pause], ours: list[Pause]) -> list[Pause]:
    """An older export of this very store must not turn off what has since been turned on."""
    known = {pause.began for pause in ours}
    if ours:
        known.add(0)
    return [pause for pause in theirs if pause.began not in known]


def _replace_journal(db: Database, record: Memory, item: Json) -> None:
    """The record's rows become the item's. Turns are numbered afresh, in the order of time."""
    memories.clear_journal(db, record.id)
    for turn in sorted(map(_turn, item.get("turns", ())), key=lambda turn: turn.at):
        turns.save(db, record.id, turn)
    facts.save(db, record.id, map(_fact, item.get("facts", ())))
    index.queue(db, record.id)


def _texts(item: Json, *names: str) -> Json:
    return {name: within(limits.CONTENT, name, item.get(name, "")) for name in names}


def _key(item: Json, name: str) -> str:
    return printable(item.get(name, ""))[:_LONGEST_KEY]


def _turn(item: Json) -> TurnRow:
    answered_at = 0.0
    if "answered_at" in item:
        answered_at = moment(item, "answered_at")
    elif item["answer"]:
        answered_at = moment(item, "at")
    return TurnRow(
        at=moment(item, "at"),
        key=_key(item, "key"),
        parent=_key(item, "parent"),
        rewound=item.get("rewound", False),
        stopped=item.get("stopped", Stopped.ANSWERED),
        answered_at=answered_at,
        remarks=[Remark(at=moment(each, "at"), **_texts(each, "text")) for each in item.get("remarks", ())],
        **_texts(item, "request", "answer", "error"),
    )


def _fact(item: Json) -> Fact:
    return Fact(
        kind=item["kind"],
        at=moment(item, "at"),
        details=item.get("details"),
        key=_key(item, "key"),
        by_subagent=item.get("by_subagent", False),
        **_texts(item, "text", "result"),
    )


def _step_list(db: Database, summary: Memory, item: Json | None) -> None:
    """A summary that comes with no list, as upstream's do, gets one from its text."""
    if item is None:
        step_lists.put(db, step_lists.from_text(db, summary))
        return
    steps = None
    if item["steps"] is not None:
        steps = {int(step["number"]): step["text"] for step in item["steps"]}
    step_lists.put(db, StepList(summary.id, moment(item, "at"), item.get("branch", ""), steps, item.get("plan", "")))


def _close_all_but_the_newest(db: Database, project_id: int) -> None:
    """Of upstream's summaries on each branch, since they cannot say what they continue."""
    newest: dict[str, StepList] = {}
    for listed in step_lists.of_imported_sessions(db, project_id):
        older, newest[listed.branch] = newest.get(listed.branch), listed
        if older and older.steps:
            uid = f"{memories.get(db, older.memory_id).uid}:imported"
            closing = Closing(
                uid=uid,
                memory_id=older.memory_id,
                step="",
                state=ClosingState.CLOSED,
                reason=_NOT_THE_NEWEST,
                at=older.at + TICK,
            )
            closings.add(db, closing)


class _OpenWorkImporter:
    """For a document whose memories are already in. `handoffs` has each of those by its uid in the document."""

    def __init__(self, db: Database, handoffs: Mapping[str, Memory]) -> None:
        self._db, self._handoffs = db, handoffs

    def add(self, part: str, item: Json) -> None:
        """A fact whose handoff was forgotten here is left out."""
        add = {"closings": self._closing, "edits": self._edit}[part]
        if handoff := self._handoffs.get(item["handoff"]):
            add(handoff, item)

    def _closing(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in formats.CLOSING_FIELDS}
        if item["cause"] in self._handoffs:
            fields["cause_id"] = self._handoffs[item["cause"]].id
        elif item["cause"] or item["state"] == ClosingState.CONTINUED:
            return
        closings.add(self._db, Closing(memory_id=handoff.id, at=moment(item, "at"), **fields))

    def _edit(self, handoff: Memory, item: Json) -> None:
        fields = {name: item[name] for name in formats.EDIT_FIELDS}
        edit = Edit(memory_id=handoff.id, root=self._db.clean(item["root"]), at=moment(item, "at"), **fields)
        edits.add(self._db, handoff.project_id, [edit])
