"""The graph of lists and links of 0.3.0, turned into one list for each summary.

There, a session had one summary, and every save gave it another list. Handoffs that shared a key were one thread, and
a list replaced each earlier list that had one of its keys. Here, a summary keeps the steps that were current, under
their numbers, and what replaced a list becomes a closing that says "continued".

Here a list is its old row, with its `keys`, its `summary`'s row, and the `successors` that replaced it.
"""

import json
from itertools import groupby, pairwise

from engram_hooks.migrations import parsers
from engram_hooks.migrations.old_store import TICK, OldStore, Row, as_json
from engram_hooks.migrations.parsers import digest

_NOT_THE_NEWEST = "a later summary on its branch cannot say what it continues"
_HANDOFFS = """
    SELECT memories.id, uid, kind, memories.project_id, session_id, standing, sections, updated_at, deleted_at,
        branch, ending, started_at, active_at
    FROM memories JOIN sessions ON sessions.id = session_id WHERE kind = ?
"""


def convert(db: OldStore) -> None:
    """From `old_lists` and `links`, into `step_lists` and `closings`."""
    summaries = {row["id"]: row for row in db.select(_HANDOFFS, "summary")}
    records = [row | {"fields": json.loads(row["sections"])} for row in db.select(_HANDOFFS, "automatic")]
    keys = _keys(db)
    lists = _lists(db, summaries, keys)
    _find_successors(lists)
    plans = {each["session_id"]: each["fields"].get("plan", "") for each in records if each["standing"] == "past"}
    for id, own in groupby(sorted(lists, key=lambda each: each["memory_id"]), key=lambda each: each["memory_id"]):
        _add_list(db, list(own), plans.get(summaries[id]["session_id"], ""))
    _close_older_imported(db, lists)
    for record in records:
        record["keys"] = keys.get((record["id"], ""), set())
    for thread in _threads(
        [each for each in lists if _is_live(each)], [each for each in records if not each["deleted_at"]]
    ):
        _settle_records(db, *thread)


def _keys(db: OldStore) -> dict[tuple[int, str], set[str]]:
    """By the memory's id and the list's uid, which is empty for a record."""
    keys: dict[tuple[int, str], set[str]] = {}
    for link in db.select("SELECT * FROM links"):
        keys.setdefault((link["memory_id"], link["list_uid"]), set()).add(link["key"])
    return keys


def _lists(db: OldStore, summaries: dict[int, Row], keys: dict[tuple[int, str], set[str]]) -> list[Row]:
    """Oldest first, with what 0.3.0 had yet to draw from new and corrected summaries."""
    stored: dict[int, list[Row]] = {id: [] for id in summaries}
    for row in db.select("SELECT * FROM old_lists ORDER BY at, uid"):
        if row["memory_id"] in summaries:
            row["keys"] = keys.get((row["memory_id"], row["uid"])) or {row["uid"]}
            row["steps"] = row["steps"] and {int(number): text for number, text in json.loads(row["steps"]).items()}
            stored[row["memory_id"]].append(row)
    found = []
    for id, summary in summaries.items():
        own = [each for each in stored[id] if not each["withdrawn"]] or stored[id][-1:] or [_first_list(summary)]
        if own[-1]["checksum"] != _checksum(summary):
            own.append(_corrected(own[-1], summary))
        found += [each | {"summary": summary} for each in own]
    return sorted(found, key=lambda each: (each["at"], each["memory_id"]))


def _checksum(summary: Row) -> int:
    return digest(json.loads(summary["sections"]).get("Next Steps", ""))


def _first_list(summary: Row) -> Row:
    """For the summaries of upstream Engram and of 0.1.0, which were unable to say what they continue."""
    listed = {"memory_id": summary["id"], "at": summary["updated_at"], "branch": summary["branch"], "withdrawn": False}
    listed |= {"steps": parsers.of_summary(summary), "checksum": _checksum(summary), "keys": {summary["uid"]}}
    return listed | {"joining": "unable" if listed["steps"] or summary["ending"] == "imported" else "said"}


def _corrected(old: Row, summary: Row) -> Row:
    listed = parsers.of_summary(summary)
    if listed and old["steps"]:
        listed = dict(enumerate(listed.values(), start=min(old["steps"])))
    return old | {"at": old["at"] + TICK, "steps": listed}


def _is_live(listed: Row) -> bool:
    return not (listed["withdrawn"] or listed["summary"]["deleted_at"])


def _find_successors(lists: list[Row]) -> None:
    """For each key of each list, the next lists that have that key and say what is left, up to the first live one."""
    following: dict[str, list[Row]] = {}
    for listed in reversed(lists):
        listed["successors"] = [each for key in sorted(listed["keys"]) for each in following.get(key, ())]
        if listed["steps"] is not None and not listed["withdrawn"]:
            for key in listed["keys"]:
                following[key] = [listed] if _is_live(listed) else [listed, *following.get(key, ())]


def _is_current(listed: Row) -> bool:
    own = listed["memory_id"]
    is_replaced = any(_is_live(each) or each["memory_id"] == own for each in listed["successors"])
    return listed["steps"] is not None and not is_replaced


def _add_list(db: OldStore, own: list[Row], plan: str) -> None:
    """`own` are all of one summary's lists. If several were current, they were shown as one, and now are one."""
    id, closed_at = own[0]["memory_id"], _closed_at(db, own[0]["memory_id"])
    current = list(filter(_is_current, own))
    current = [each for each in current if each["at"] > closed_at] or current
    kept = current or [each for each in own if each["steps"] is not None][-1:]
    numbered: dict[int, str] = {}
    for listed in reversed(kept):
        last = max(numbered) if numbered.keys() & listed["steps"].keys() else 0
        numbered |= {last + number: text for number, text in listed["steps"].items()}
        for step in ["", *listed["steps"].values()]:  # a closing did not count for a list that came after it
            db.execute("DELETE FROM closings WHERE memory_id = ? AND step = ? AND at < ?", [id, step, listed["at"]])
    newest = (kept or own)[-1]
    row = {"memory_id": id, "at": own[-1]["at"], "branch": newest["branch"], "plan": plan}
    db.add("step_lists", row | {"steps": as_json(dict(sorted(numbered.items()))) if kept else None})
    for successor in newest["successors"]:
        if successor["memory_id"] != id:
            _continue(db, newest["summary"], successor, at=max(successor["at"], _last_closing(db, id) + TICK))


def _closed_at(db: OldStore, memory_id: int) -> float:
    """0 unless the handoff is closed as a whole."""
    sql = (
        "SELECT state, at FROM closings WHERE memory_id = ? AND step = '' AND NOT withdrawn "
        "AND (SELECT deleted_at FROM memories WHERE id = cause_id) IS NULL ORDER BY at DESC LIMIT 1"
    )
    return next((row["at"] for row in db.select(sql, memory_id) if row["state"] != "open"), 0.0)


def _last_closing(db: OldStore, memory_id: int) -> float:
    return db.execute("SELECT max(at) FROM closings WHERE memory_id = ?", [memory_id]).fetchone()[0] or 0.0


def _continue(db: OldStore, handoff: Row, later: Row, at: float) -> None:
    summary = later["summary"]
    closing = {"uid": f"{handoff['uid']}:continued:{summary['uid']}", "state": "continued", "at": at}
    _add_closing(db, handoff["id"], closing | {"cause_id": summary["id"], "session_id": summary["session_id"]})


def _add_closing(db: OldStore, memory_id: int, fields: Row) -> None:
    """Each uid follows from what it says, so that importing an export twice adds nothing."""
    row = {"memory_id": memory_id, "step": "", "reason": "", "session_id": "", "withdrawn": False}
    db.add("closings", row | fields, on_conflict="IGNORE")


def _close_older_imported(db: OldStore, lists: list[Row]) -> None:
    """Of the summaries that could not say what they continue, only the newest on each branch was open."""
    newest: dict[tuple[int, str], Row] = {}
    for listed in (each for each in lists if each["joining"] == "unable" and _is_live(each)):
        place = listed["summary"]["project_id"], listed["branch"]
        older, newest[place] = newest.get(place), listed
        if older and older["memory_id"] != listed["memory_id"] and older["steps"] and _is_current(older):
            closing = {"uid": f"{older['summary']['uid']}:imported", "state": "done", "at": older["at"] + TICK}
            _add_closing(db, older["memory_id"], closing | {"reason": _NOT_THE_NEWEST})


def _threads(lists: list[Row], records: list[Row]) -> list[tuple[list[Row], list[Row]]]:
    """The lists and the records that are tied by their keys, directly or through others."""
    roots: dict[str, str] = {}

    def root_of(key: str) -> str:
        while roots.setdefault(key, key) != key:
            roots[key] = roots[roots[key]]
            key = roots[key]
        return key

    for each in [*lists, *records]:
        for one, other in pairwise(each["keys"]):
            roots[root_of(one)] = root_of(other)
    threads: dict[str, tuple[list[Row], list[Row]]] = {}
    for side, handoffs in enumerate((lists, records)):
        for each in (each for each in handoffs if each["keys"]):
            threads.setdefault(root_of(min(each["keys"])), ([], []))[side].append(each)
    return list(threads.values())


def _settle_records(db: OldStore, lists: list[Row], records: list[Row]) -> None:
    """A thread's newest list covered what its sessions had left by then, and later work on it ended a cut-off turn.

    A record that came after the list was shown with its steps, and so still leads to them.
    """
    current = list(filter(_is_current, lists))[-1:]
    last = max(records, key=_worked_at, default=None)
    for record in (each for each in records if each["standing"] != "past"):
        for newest in current:
            is_its_own = newest["summary"]["session_id"] == record["session_id"]
            if not is_its_own and newest["at"] > _closed_at(db, record["id"]):
                _continue(db, record, newest, at=newest["at"])
        if last and last is not record and _worked_at(last) > record["active_at"]:
            db.execute("UPDATE sessions SET taken_over_at = ? WHERE id = ?", [_worked_at(last), record["session_id"]])


def _worked_at(record: Row) -> float:
    """Being handed a plan counts."""
    return float(max(record["fields"].get("worked_at", 0), record["fields"].get("planned_at", 0)))
