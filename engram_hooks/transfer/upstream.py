"""Upstream Engram's data, translated into our export format."""

import hashlib
from collections import Counter

from engram_hooks.events import Ending
from engram_hooks.files import Json
from engram_hooks.protocol import notes
from engram_hooks.store.memories import UPSTREAM_UID, Outdated
from engram_hooks.store.sessions import Importance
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
        "type": notes.known_type(row.get("type") or "") or notes.DEFAULT_TYPE,
        "scope": "personal" if (row.get("scope") or "").lower() in ("personal", "global") else "project",
        "title": row.get("title") or "",
        "topic_key": row.get("topic_key"),
    }
