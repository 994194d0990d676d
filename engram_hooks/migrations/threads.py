"""The threads of 0.2.0, turned into the lists of steps, the links and the closings of format 8.

What the model listed and what the person closed is kept, with the steps' numbers. What that release guessed from
words, commits and records is left out.
"""

import json

from engram_hooks.migrations import parsers
from engram_hooks.migrations.old_store import TICK, OldStore, Row, as_json
from engram_hooks.migrations.parsers import digest

_ON_REQUEST = "closed on request"
# How the reason opened for a step that a later summary did not list. Such a step counts as replaced.
_LEFT_OUT = ("reported done", "not mentioned")
_HANDOFFS = """
    SELECT memories.*, active_at, branch, ending, memories.id IN (SELECT memory_id FROM untracked) AS has_changed
    FROM memories JOIN sessions ON sessions.id = session_id WHERE session_id = ? AND kind IN ('summary', 'automatic')
"""


def convert(db: OldStore) -> None:
    threads = {row["id"]: row for row in db.select("SELECT * FROM threads")}
    handoffs: dict[int, list[Row]] = {}
    for member in db.select("SELECT * FROM members"):
        handoffs.setdefault(_final(threads, member["thread_id"]), []).extend(db.select(_HANDOFFS, member["session_id"]))
    for id in sorted(handoffs.keys() & threads.keys()):
        _convert_steps(db, threads[id], handoffs[id])
        for handoff in handoffs[id]:
            if threads[id]["closed_at"]:
                _close(db, handoff, "", "done", threads[id]["closed_at"])
            elif threads[id]["reopened_at"]:
                _close(db, handoff, "", "open", threads[id]["reopened_at"])


def _final(threads: dict[int, Row], id: int) -> int:
    """The thread that this one had moved to, if any."""
    passed = set()
    while id in threads and id not in passed and threads[id]["joined_to"] in threads:
        passed.add(id)
        id = threads[id]["joined_to"]
    return id


def _convert_steps(db: OldStore, thread: Row, handoffs: list[Row]) -> None:
    """Each step stays with the summary that last stated it, so that it is erased with that summary.

    Usually that is the newest. Where an earlier summary's steps were still open too, its list stays current beside it.
    """
    summaries = [each for each in handoffs if each["kind"] == "summary" and each["ending"] != "imported"]
    summaries.sort(key=_listed_at)
    if not summaries:
        return
    newest = summaries[-1]
    kept = {} if newest["has_changed"] else _steps_by_summary(db, thread, summaries)
    current = [each for each in summaries if each["id"] in kept] or [newest]
    for summary in summaries:
        if summary["id"] in kept:
            _add_list(db, summary | {"branch": thread["branch"]}, kept[summary["id"]], keys=[summary["uid"]])
        else:
            key = summary["uid"] if summary in current else current[-1]["uid"]
            _add_list(db, summary, parsers.of_summary(summary), keys=[key])
    if len(current) > 1:  # a list with no steps only makes one thread of them
        _add_list(db, current[-1], None, keys=[each["uid"] for each in current], suffix=":all")


def _steps_by_summary(db: OldStore, thread: Row, summaries: list[Row]) -> dict[int, dict[int, str]]:
    """The texts by number, for each summary that has some of the thread's steps. Closed steps are closed on the way."""
    kept: dict[int, dict[int, str]] = {}
    by_id = {each["id"]: each for each in summaries}
    old_steps = db.select("SELECT * FROM next_steps WHERE thread_id = ? ORDER BY number", thread["id"])
    for step in old_steps:
        source = by_id.get(step["memory_id"])
        is_gone = step["state"] in ("moved", "withdrawn") or step["reason"].startswith(_LEFT_OUT)
        if source is None or is_gone or not parsers.in_text(step["text"]):
            continue
        kept.setdefault(source["id"], {})[step["number"]] = step["text"]
        if step["reason"] == _ON_REQUEST:
            _close(db, source, step["text"], "done", max(step["changed_at"], _listed_at(source)) + TICK)
    if old_steps and parsers.of_summary(summaries[-1]) is not None:
        kept.setdefault(summaries[-1]["id"], {})
    return kept


def _listed_at(summary: Row) -> float:
    return float(min(summary["updated_at"], summary["active_at"]))


def _add_list(db: OldStore, summary: Row, listed: dict[int, str] | None, keys: list[str], suffix: str = "") -> None:
    uid, at = f"{summary['uid']}:{summary['revision']}{suffix}", _listed_at(summary)
    row = {"uid": uid, "memory_id": summary["id"], "at": at, "branch": summary["branch"], "goal": summary["title"]}
    row["steps"] = None if listed is None else as_json(listed)
    row["checksum"] = digest(json.loads(summary["sections"]).get("Next Steps", ""))
    db.add("step_lists", row | {"joining": "said", "withdrawn": False})
    for key in keys:
        db.add("links", {"key": key, "memory_id": summary["id"], "list_uid": uid, "at": at}, on_conflict="IGNORE")


def _close(db: OldStore, handoff: Row, step: str, state: str, at: float) -> None:
    """The uid follows from what it says, so that importing an export twice adds nothing."""
    at = round(at, 6)
    row = {"uid": f"{handoff['uid']}:{digest(step):08x}:{at}", "memory_id": handoff["id"], "step": step, "at": at}
    row |= {"state": state, "reason": _ON_REQUEST if state == "done" else "", "session_id": "", "withdrawn": False}
    db.add("closings", row, on_conflict="IGNORE")
