"""Upstream Engram's data, translated into our export format.

An observation can come again under another uid than it did before.
Engram 1.7 has no `sync_id`, and each machine numbers its own rows. What stays the same is the time of creation.
Two different `sync_id`s are always two notes. What has been recognised once is stored, and never worked out again.
"""

import hashlib
from collections import Counter, defaultdict

from engram_hooks.files import Json
from engram_hooks.hosts.events import Ending
from engram_hooks.store import memories, projects, tombstones, upstream
from engram_hooks.store.database import Database
from engram_hooks.store.memories import UPSTREAM_UID, Memory, Outdated
from engram_hooks.store.sessions import Importance
from engram_hooks.text import note_format
from engram_hooks.transfer import formats


def translate(source: Json, folder: str = "", is_shared: bool = False) -> tuple[Json, Counter[str]]:
    """The document, and counts of what it leaves out. If it has only one project, that belongs to `folder`.

    A source that `is_shared` with a team sets no rule for the person's other projects.
    """
    formats.check(source, formats.UPSTREAM)
    sessions = {session["id"]: session for session in source["sessions"]}
    projects: dict[str, Json] = {}
    document: Json = {"sessions": [], "memories": [], "erased": [], "deletions": {}, "is_translated": True}
    left_out = Counter({"skipped from the log of prompts": len(source["prompts"])})

    def project(name: str | None) -> Json:
        name = (name or "").strip().lower() or "imported"
        return projects.setdefault(name, {"uid": _uid("project", name), "name": name, "folders": []})

    rows = [(row.get("place") or f"$.observations[{number}]", row) for number, row in enumerate(source["observations"])]
    for number, session in enumerate(source["sessions"]):
        if session.get("directory") and session.get("project"):
            project(session["project"])["folders"].append(session["directory"])
        if session.get("summary") and (at := session.get("ended_at") or session.get("started_at")):
            row = {"id": 0, "session_id": session["id"], "type": "session_summary", "content": session["summary"]}
            rows.append((f"$.sessions[{number}]", row | {"created_at": at}))
    superseded = _superseded(source)
    for place, row in rows:
        owner = project((row.get("project") or "").strip() or sessions.get(row.get("session_id"), {}).get("project"))
        with formats.errors_at(place):
            memory = _memory(row) | {"project": owner["uid"], "place": place}
        if row.get("deleted_at"):
            document["deletions"][place] = memory | {"deleted_at": row["deleted_at"]}
            continue
        if is_shared and memory["type"] == "preference" and memory["scope"] == "personal":
            memory["scope"] = "project"
            left_out["personal but kept to their project, since anyone who commits can write them"] += 1
        if memory["type"] != "summary" and {str(row["id"]), row.get("sync_id")} & superseded:
            memory["standing"] = Outdated.SUPERSEDED
            left_out["superseded, which search finds but no briefing shows"] += 1
        if row.get("pinned"):
            left_out["no longer pinned"] += 1
        if memory["type"] == "summary":
            # Upstream files the summaries of many real sessions under one, so each gets its own here.
            memory["session"] = memory["uid"]
            times = {"started_at": memory["created_at"], "active_at": memory["updated_at"]}
            document["sessions"].append(
                {"id": memory["uid"], "project": owner["uid"], "weight": Importance.WORK, "ending": Ending.IMPORTED}
                | times
            )
        document["memories"].append(memory)
    used = {memory["project"] for memory in document["memories"]}
    document["projects"] = [entry for entry in projects.values() if entry["uid"] in used]
    if folder and len(used) == 1:
        document["projects"][0]["folders"].insert(0, folder)
    return document, +left_out


def _superseded(source: Json) -> set[str]:
    """The ids of the observations that a live one supersedes, by a relation that still stands."""
    live = {
        str(row.get(name)) for row in source["observations"] if not row.get("deleted_at") for name in ("id", "sync_id")
    }
    return {
        str(relation.get("target_id"))
        for relation in source["relations"]
        if relation.get("relation") == "supersedes"
        and relation.get("judgment_status") in (None, "judged")
        and not relation.get("superseded_at")
        and str(relation.get("source_id")) in live
    }


def _uid(*parts: object) -> str:
    return UPSTREAM_UID + hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def uid_of(observation: Json) -> str:
    if observation.get("sync_id"):
        return _uid(observation["sync_id"])
    return _uid_by_row(observation)


def _uid_by_row(observation: Json) -> str:
    return _uid(observation["id"], observation.get("session_id") or "", int(formats.moment(observation, "created_at")))


def _memory(row: Json) -> Json:
    created = formats.moment(row, "created_at")
    if row.get("updated_at"):
        updated = formats.moment(row, "updated_at")
    else:
        updated = created
    memory = {
        "uid": uid_of(row),
        "uid_by_row": _uid_by_row(row),
        "content": row["content"].rstrip("\ufffd"),
        "created_at": formats.written(created),
        "updated_at": formats.written(updated),
    }
    if row.get("type") == "session_summary":
        return memory | {"type": "summary", "scope": "project", "title": ""}
    return memory | {
        "type": note_format.known_type(row.get("type") or "") or note_format.DEFAULT_TYPE,
        "scope": "personal" if (row.get("scope") or "").lower() in ("personal", "global") else "project",
        "title": row.get("title") or "",
        "topic_key": row.get("topic_key"),
    }


def recognise(db: Database, document: Json) -> None:
    """Give each observation of a translated document the uid under which an earlier import brought it."""
    items = [*document["memories"], *document["deletions"].values()]
    earlier = _EarlierImports(db, items)
    uids = {item["uid"]: earlier.uid_of(item) for item in items}
    for item in items:
        upstream.add_uid(db, item["uid"], uids[item["uid"]], is_of_a_sync_id=_has_a_sync_id(item))
        upstream.add_uid(db, item["uid_by_row"], uids[item["uid"]], is_of_a_sync_id=False)
    for part, field in ((items, "uid"), (items, "session"), (document["sessions"], "id")):
        for item in part:
            if item.get(field) in uids:
                item[field] = uids[item[field]]


def _has_a_sync_id(item: Json) -> bool:
    return bool(item["uid"] != item["uid_by_row"])


class _EarlierImports:
    def __init__(self, db: Database, items: list[Json]) -> None:
        self._db = db
        self._recognised = upstream.known_uids(db)
        self._with_a_sync_id = upstream.with_a_sync_id(db)
        stored = memories.from_upstream(db)
        self._stored = {memory.uid for memory in stored}
        claimed = {self._recognised.get(item["uid"], item["uid"]) for item in items}
        self._unclaimed: dict[int, list[Memory]] = defaultdict(list)  # by the second of their creation
        for memory in stored:
            if memory.uid not in claimed:
                self._unclaimed[int(memory.created_at)].append(memory)

    def uid_of(self, item: Json) -> str:
        uid: str = item["uid"]
        if uid in self._stored or uid in self._recognised:
            return self._recognised.get(uid, uid)
        by_row = self._of_its_row(item)
        if self._may_be(item, by_row) and tombstones.erased_at(self._db, "memory", by_row):
            return by_row
        of_that_second = self._unclaimed[int(formats.moment(item, "created_at"))]
        for is_the_same in (self._has_its_row, self._has_its_text, self._has_its_title):
            for memory in of_that_second:
                if self._may_be(item, memory.uid) and is_the_same(memory, item):
                    of_that_second.remove(memory)
                    return memory.uid
        return uid

    def _of_its_row(self, item: Json) -> str:
        uid: str = item["uid_by_row"]
        return self._recognised.get(uid, uid)

    def _may_be(self, item: Json, uid: str) -> bool:
        return not (_has_a_sync_id(item) and uid in self._with_a_sync_id)

    def _has_its_row(self, memory: Memory, item: Json) -> bool:
        return memory.uid == self._of_its_row(item)

    def _has_its_text(self, memory: Memory, item: Json) -> bool:
        return self._has_its_project(memory, item) and memory.content.split() == self._db.clean(item["content"]).split()

    def _has_its_title(self, memory: Memory, item: Json) -> bool:
        """For a note that has been reworded since."""
        return self._has_its_project(memory, item) and memory.title == self._db.clean(item["title"]).strip()

    def _has_its_project(self, memory: Memory, item: Json) -> bool:
        project = projects.with_uid(self._db, item["project"])
        return project is not None and project.id == memory.project_id
