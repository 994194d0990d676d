"""That someone closed a step or a handoff's whole work, or opened it again. Of several, the latest holds."""

import json
from enum import StrEnum

from engram_hooks.store import untracked
from engram_hooks.store.database import Database, new_uid
from engram_hooks.values import Value

ON_REQUEST = "closed on request"


class State(StrEnum):
    """Of a thread or a step. The values are stored, exported and shown."""

    OPEN = "open"
    ASIDE = "set aside"  # not briefed, though nobody has said that it is finished
    DONE = "done"


class Closing(Value):
    uid: str
    memory_id: int  # the handoff. Only what it had left by `at` is concerned
    step: str  # the step's text, so that an edit to the rest of the summary changes nothing. Empty for all of it
    state: str
    reason: str
    at: float
    cause_id: int | None = None  # the summary that did it, without which it does not count
    session_id: str = ""  # in which it was asked for
    withdrawn: bool = False  # by a rewind


def new(memory_id: int, state: State, at: float, *, step: str = "", reason: str = "") -> Closing:
    return Closing(uid=new_uid(), memory_id=memory_id, step=step, state=state, reason=reason, at=round(at, 6))


def add(db: Database, closing: Closing) -> None:
    """A closing that is already here, as in a second import, can only become withdrawn."""
    sql = (
        "INSERT INTO closings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (uid) DO UPDATE SET withdrawn = max(withdrawn, excluded.withdrawn)"
    )
    what = db.clean(closing.step), closing.state, db.clean(closing.reason), closing.at
    db.run(sql, closing.uid, closing.memory_id, *what, closing.cause_id, closing.session_id, closing.withdrawn)
    untracked.add(db, closing.memory_id)


def withdraw(db: Database, session_id: str, began: float, ended: float) -> None:
    """Those that the session asked for between these times."""
    condition = "session_id = ? AND at >= ? AND at < ?"
    for closing in _select(db, condition, session_id, began, ended):
        closing.withdrawn = True
        add(db, closing)


def _select(db: Database, condition: str, *parameters: object) -> list[Closing]:
    rows = db.rows(f"SELECT * FROM closings WHERE {condition} ORDER BY at, uid", *parameters)
    for row in rows:
        row["withdrawn"] = bool(row["withdrawn"])
    return [Closing(**row) for row in rows]


def live(db: Database, memory_ids: list[int]) -> list[Closing]:
    """Oldest first."""
    has_cause = "(SELECT deleted_at FROM memories WHERE id = cause_id) IS NULL"
    condition = f"memory_id IN (SELECT value FROM json_each(?)) AND NOT withdrawn AND {has_cause}"
    return _select(db, condition, json.dumps(memory_ids))


def ever_of(db: Database, memory_id: int) -> list[Closing]:
    return _select(db, "memory_id = ?", memory_id)
