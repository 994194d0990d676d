"""What each summary said is left to do. Every save appends a list, and `links.py` says which thread it is on."""

import json
from enum import StrEnum

from engram_hooks.protocol import lists
from engram_hooks.protocol.text import digest, one_line
from engram_hooks.store import links, untracked
from engram_hooks.store.database import Database, new_uid
from engram_hooks.store.memories import Memory, Revision
from engram_hooks.values import Value

TICK = 1e-5  # seconds by which one fact is put after another
_LONGEST_STEP = 600
_SELECT = """
    SELECT step_lists.*, session_id, (
        SELECT json_group_array(key) FROM links WHERE memory_id = step_lists.memory_id AND list_uid = step_lists.uid
    ) AS keys
    FROM step_lists JOIN memories ON memories.id = memory_id
"""
_LIVE = "NOT withdrawn AND deleted_at IS NULL"


class Joining(StrEnum):
    """How a list came to be on its thread. The values are stored and exported."""

    SAID = "said"  # by `continues`, or as its own session's work
    GUESSED = "guessed"
    UNABLE = "unable"  # its summary is from upstream Engram or from 0.1.0, which had no `continues`


class StepList(Value):
    uid: str
    memory_id: int  # the summary
    session_id: str
    at: float
    branch: str
    goal: str
    steps: dict[int, str] | None  # by number. None if the summary had no Next Steps, and so leaves the steps alone
    checksum: int  # of the summary's Next Steps, to tell when they have been edited
    joining: str
    withdrawn: bool  # by a rewind, or because its guess was corrected
    keys: list[str]


def checksum_of(summary: Memory | Revision) -> int:
    return digest(json.loads(summary.sections).get("Next Steps", ""))


def of_summary(summary: Memory, at: float, branch: str) -> StepList:
    """As the summary now reads. It is a thread of its own until its `keys` are changed, and is not stored yet."""
    uid, steps = new_uid(), None
    if text := json.loads(summary.sections).get("Next Steps"):
        texts = dict.fromkeys(one_line(step, _LONGEST_STEP) for step in lists.steps(text))
        steps = dict(enumerate(texts, start=1))
    return StepList(
        uid=uid,
        memory_id=summary.id,
        session_id=summary.session_id or "",
        at=round(at, 6),
        branch=branch,
        goal=summary.title,
        steps=steps,
        checksum=checksum_of(summary),
        joining=Joining.SAID,
        withdrawn=False,
        keys=[uid],
    )


def add(db: Database, new: StepList) -> None:
    """A list that is already here, as in a second import, can only become withdrawn."""
    steps = None
    if new.steps is not None:
        steps = json.dumps({number: db.clean(text) for number, text in new.steps.items()}, ensure_ascii=False)
    sql = (
        "INSERT INTO step_lists VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (uid) DO UPDATE SET withdrawn = max(withdrawn, excluded.withdrawn)"
    )
    texts = db.clean(new.branch), db.clean(new.goal), steps
    db.run(sql, new.uid, new.memory_id, new.at, *texts, new.checksum, new.joining, new.withdrawn)
    links.add(db, new.memory_id, new.keys, new.at, list_uid=new.uid)
    untracked.add(db, new.memory_id)


def withdraw(db: Database, old: StepList) -> None:
    db.run("UPDATE step_lists SET withdrawn = 1 WHERE uid = ?", old.uid)
    untracked.add(db, old.memory_id)


def keep_only_those_of(db: Database, memory_id: int, versions: list[Revision]) -> None:
    """Drop the summary's lists that came from any other version of its text."""
    checksums, goals = {checksum_of(each) for each in versions}, {each.title for each in versions}
    for old in ever_of(db, memory_id):
        if old.checksum not in checksums or old.goal not in goals:
            db.run("DELETE FROM step_lists WHERE uid = ?", old.uid)
            db.run("DELETE FROM links WHERE memory_id = ? AND list_uid = ?", memory_id, old.uid)
    listed = [text for each in ever_of(db, memory_id) for text in (each.steps or {}).values()]
    sql = "DELETE FROM closings WHERE memory_id = ? AND step != '' AND step NOT IN (SELECT value FROM json_each(?))"
    db.run(sql, memory_id, json.dumps(listed))
    untracked.add(db, memory_id)


def _select(db: Database, condition: str, *parameters: object) -> list[StepList]:
    """Oldest first."""
    rows = db.rows(f"{_SELECT} WHERE {condition}", *parameters)
    for row in rows:
        row["keys"], row["withdrawn"] = sorted(json.loads(row["keys"])), bool(row["withdrawn"])
        if row["steps"] is not None:
            row["steps"] = {int(number): text for number, text in json.loads(row["steps"]).items()}
    return sorted((StepList(**row) for row in rows), key=lambda each: (each.at, each.uid))


def ever_of(db: Database, memory_id: int) -> list[StepList]:
    """Withdrawn ones too, and those of a deleted summary."""
    return _select(db, "memory_id = ?", memory_id)


def of_session(db: Database, session_id: str) -> list[StepList]:
    return _select(db, f"session_id = ? AND kind = 'summary' AND {_LIVE}", session_id)


def with_keys(db: Database, keys: list[str]) -> list[StepList]:
    linked = "SELECT list_uid FROM links WHERE key IN (SELECT value FROM json_each(?))"
    return _select(db, f"step_lists.uid IN ({linked}) AND {_LIVE}", json.dumps(keys))


def next_unable(db: Database, listed: StepList, *, later: bool) -> StepList | None:
    """The project's nearest other live summary on the list's branch that cannot say what it continues."""
    comparison, order = (">", "ASC") if later else ("<", "DESC")
    nearest = (
        "SELECT step_lists.uid FROM step_lists CROSS JOIN memories ON memories.id = memory_id "
        f"WHERE joining = 'unable' AND branch = ?1 AND (at, memory_id) {comparison} (?2, ?3) AND memory_id != ?3 "
        f"AND project_id = (SELECT project_id FROM memories WHERE id = ?3) AND {_LIVE} "
        f"ORDER BY at {order}, memory_id {order} LIMIT 1"
    )
    return next(iter(_select(db, f"step_lists.uid = ({nearest})", listed.branch, listed.at, listed.memory_id)), None)


def displaced_by(db: Database, memory_id: int) -> list[StepList]:
    """The list, if any, that is set aside only while this summary is live."""
    own = (each for each in ever_of(db, memory_id) if each.joining == Joining.UNABLE)
    return list(filter(None, (next_unable(db, each, later=False) for each in own)))
