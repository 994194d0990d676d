"""The automatic records of 0.1.0 and 0.2.0, which lacked what later ones have."""

import json
import os
import re

from engram_hooks.migrations.old_store import TICK, OldStore, Row, as_json

_VERSION = 2  # of a record's fields
_IN_PROGRESS = " (in progress)"
_NOT_APPROVED = "(Not approved yet.)\n"
_RECORDS = """
    SELECT memories.id, memories.project_id, session_id, standing, sections, files, started_at, active_at,
        coalesce(nullif(memories.root, ''), sessions.root) AS root
    FROM memories LEFT JOIN sessions ON sessions.id = session_id WHERE kind = 'automatic'
"""


def complete(db: OldStore) -> None:
    """Every record gets the same fields, a date for its plan, and a row for each of its edits."""
    for row in db.select(_RECORDS):
        stored = json.loads(row["sections"])
        fields = stored if stored.get("version") == _VERSION else from_first_release(stored)
        if row["active_at"] and fields.get("plan") and not (fields.get("planned_at") or fields.get("worked_at")):
            fields = fields | {"planned_at": row["active_at"]}
        if fields != stored:
            db.execute("UPDATE memories SET sections = ? WHERE id = ?", [as_json(fields), row["id"]])
            db.add("unindexed", {"row": row["id"]}, on_conflict="IGNORE")
        if row["active_at"]:
            _add_edits(db, row, fields.get("files", []))


def _add_edits(db: OldStore, record: Row, changes: list[Row]) -> None:
    noted = {row["at"] for row in db.select("SELECT at FROM edits WHERE memory_id = ?", record["id"])}
    fingerprints = json.loads(record["files"])
    for change in changes:
        path, at = change.get("path", ""), round(change.get("at") or _time_of_undated_edits(db, record), 6)
        if path and at not in noted and not os.path.isabs(path):
            edit = {"memory_id": record["id"], "project_id": record["project_id"], "root": record["root"]}
            edit |= {"path": path, "at": at, "deleted": change.get("deleted", False), "head": ""}
            db.add("edits", edit | {"fingerprint": fingerprints.get(path, "")}, on_conflict="IGNORE")


def _time_of_undated_edits(db: OldStore, record: Row) -> float:
    """0.1.0 dated none. They came after the session's summary, unless that covers the record."""
    times = [record["started_at"]]
    if record["standing"] != "past":
        sql = "SELECT updated_at FROM memories WHERE session_id = ? AND kind = 'summary'"
        times += [summary["updated_at"] + TICK for summary in db.select(sql, record["session_id"])]
    return float(max(times))


def from_first_release(stored: Row) -> Row:
    """That release kept a record in two ways: as fields in its session's row, and as Markdown in a memory."""
    old = stored if stored.get("version") == 1 else _fields(stored)
    requests: list[str] = [old.get("first", ""), *old.get("requests", ())]
    *earlier, asked = requests
    stopped, _, error = old.get("stopped", "").partition(": ")
    tasks = old.get("tasks", {}).items()
    new: Row = {
        "first": old.get("first", ""),
        "earlier": [{"asked": text} for text in earlier if text],
        "asked": asked,
        "stopped": (stopped[:1].lower() + stopped[1:]).rstrip(".").replace("the latest request", "the request"),
        "error": error,
        "tasks": [{"id": id, "text": text, "started": bool(status)} for id, (text, status) in tasks],
        "tasks_are_current": old.get("tasks_touched", False),
        "files": [{"path": path, "uncommitted": not old.get("commits")} for path in old.get("files", ())],
        "commits": [_commit(line) for line in old.get("commits", ())],
    }
    if old.get("answered"):
        new["said"] = old.get("answer", "")
    if remark := old.get("earlier answer"):
        new["remarks"] = [{"text": remark, "is_earlier": True}]
    if old.get("command"):
        new["actions"] = [{"text": f"ran {old['command']}", "result": f"failed: {' '.join(old['output'].split())}"}]
    if plan := old.get("plan"):
        new["plan"] = plan.removeprefix(_NOT_APPROVED)
        if plan.startswith(_NOT_APPROVED):
            new["plan_state"] = "not approved yet"
        else:
            new["plan_state"] = "from an earlier request"
    return {name: value for name, value in new.items() if value} | {"version": _VERSION}


def _commit(line: str) -> Row:
    if match := re.match(r"([0-9a-f]{7}) (.*)", line):
        return {"hash": match[1], "subject": match[2]}
    return {"subject": line}


def _fields(sections: dict[str, str]) -> Row:
    """The fields that these sections of Markdown were written from."""
    lines = {name: [re.sub(r"^[->] ", "", line) for line in text.split("\n")] for name, text in sections.items()}
    texts = {name: "\n".join(found) for name, found in lines.items()}
    command, _, output = texts.get("Last command failed", "").removeprefix("$ ").partition("\n")
    tasks = {
        f"listed {number}": (text.removesuffix(_IN_PROGRESS), text.endswith(_IN_PROGRESS))
        for number, text in enumerate(lines.get("Open tasks", ()))
    }
    return {
        "first": texts.get("First request", ""),
        "requests": lines.get("Latest requests", []),
        "stopped": texts.get("Stopped", ""),
        "command": command,
        "output": output,
        "answer": texts.get("Last answer") or texts.get("", ""),
        "answered": True,
        "earlier answer": texts.get("Answer to an earlier request", ""),
        "tasks": tasks,
        "tasks_touched": True,
        "files": lines.get("Files changed", [])[::-1],
        "commits": lines.get("Commits", []),
        "plan": texts.get("Plan", ""),
    }
