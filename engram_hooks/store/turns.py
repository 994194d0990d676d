"""The journal's turns. They belong to their session's automatic record, and go with it.

Each row says what the transcript said, and when. `facts.py` has what happened in a turn.
"""

import json
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from engram_hooks.files import Json
from engram_hooks.store import facts
from engram_hooks.store.database import Database, slots
from engram_hooks.store.facts import FactKind

_LIVE = "memory_id = ? AND NOT rewound"


class Stopped(StrEnum):
    """Where a turn stopped. The values are stored, exported and shown."""

    ANSWERED = ""
    UNANSWERED = "before the request was answered"
    MID_TURN = "in the middle of a turn"
    INTERRUPTED = "interrupted by the person"
    API_ERROR = "by an API error"


class Remark(NamedTuple):
    """Something that the model said on its way through a turn."""

    at: float
    text: str


class TurnRow(NamedTuple):
    """One request of the person's, and the last thing that the model said to it."""

    at: float
    id: int = 0  # 0 until it is stored
    number: int = 0  # from 1, among those that were not rewound
    key: str = ""  # the host's id for the request. A fork's transcript repeats it
    parent: str = ""  # the point that the request follows. A second request from one point is a rewind
    rewound: bool = False  # then its text is gone
    stopped: str = Stopped.UNANSWERED
    error: str = ""  # of the API
    answered_at: float = 0.0
    request: str = ""  # empty if the transcript begins in mid-turn
    answer: str = ""
    remarks: Sequence[Remark] = ()  # the last few before `answer`


_COLUMNS = ", ".join(TurnRow._fields)


def _loaded(row: Json) -> TurnRow:
    row["rewound"] = bool(row["rewound"])
    row["remarks"] = [Remark(at=at, text=text) for at, text in json.loads(row["remarks"])]
    return TurnRow(**row)


def _select(db: Database, clause: str, *parameters: object) -> list[TurnRow]:
    return [_loaded(row) for row in db.rows(f"SELECT {_COLUMNS} FROM turns WHERE {clause}", *parameters)]


def save(db: Database, record_id: int, turn: TurnRow) -> None:
    """A new turn gets the next number unless it has one. A key that another turn has is dropped."""
    row: Json = {name: db.clean(getattr(turn, name)) for name in ("request", "answer", "error", "stopped")}
    remarks = [[round(each.at, 6), db.clean(each.text)] for each in turn.remarks]
    row |= {"answered_at": round(turn.answered_at, 6), "remarks": json.dumps(remarks, ensure_ascii=False)}
    if turn.id:
        db.update("turns", turn.id, row)
        queue_for_indexing(db, turn.id)
        return
    number = turn.number
    if not (number or turn.rewound):
        number = latest_number(db, record_id) + 1
    row |= {"memory_id": record_id, "number": number, "at": round(turn.at, 6), "rewound": turn.rewound}
    row |= {"key": "" if record_with_key(db, turn.key) else turn.key, "parent": turn.parent}
    queue_for_indexing(db, db.insert("turns", row))


def rewind(db: Database, record_id: int, since: float) -> None:
    """The rows stay, so that neither a fork nor a late subagent brings back what happened in them."""
    for (id,) in db.run(f"SELECT id FROM turns WHERE {_LIVE} AND at >= ?", record_id, since).fetchall():
        db.update("turns", id, {"rewound": True, "request": "", "answer": "", "remarks": "[]", "error": ""})
        queue_for_indexing(db, id)


def first(db: Database, record_id: int, most: int, since: float = 0) -> list[TurnRow]:
    return _select(db, f"{_LIVE} AND at >= ? ORDER BY at LIMIT ?", record_id, since, most)


def latest(db: Database, record_id: int, most: int) -> list[TurnRow]:
    """Oldest first."""
    return _select(db, f"{_LIVE} ORDER BY at DESC LIMIT ?", record_id, most)[::-1]


def of_record(db: Database, record_id: int, with_rewound: bool = False) -> list[TurnRow]:
    return _select(db, "memory_id = ? AND (? OR NOT rewound) ORDER BY at, id", record_id, with_rewound)


def last_written(db: Database, record_id: int) -> TurnRow | None:
    """Even a rewound one."""
    return next(iter(_select(db, "memory_id = ? ORDER BY at DESC LIMIT 1", record_id)), None)


def times(db: Database, record_id: int, since: float) -> list[tuple[float, int, bool]]:
    """Of the turn that was under way at this moment, and of each later turn: its time, its id, and if it is rewound."""
    began = "SELECT max(at) FROM turns WHERE memory_id = ?1 AND at <= ?2"
    sql = f"SELECT at, id, rewound FROM turns WHERE memory_id = ?1 AND at >= coalesce(({began}), 0) ORDER BY at"
    return [(at, id, bool(rewound)) for at, id, rewound in db.run(sql, record_id, since)]


def first_following(db: Database, record_id: int, parent: str) -> float:
    """When a request first followed this point. 0 if none has."""
    sql = "SELECT min(at) FROM turns INDEXED BY turns_by_parent WHERE memory_id = ? AND parent = ? AND parent != ''"
    return db.run(sql, record_id, parent).fetchone()[0] or 0.0


def count_since(db: Database, record_id: int, moment: float, most: int) -> int:
    """Of requests."""
    sql = f"SELECT count(*) FROM (SELECT 1 FROM turns WHERE {_LIVE} AND at > ? AND request != '' LIMIT ?)"
    return db.number(sql, record_id, moment, most)


def record_with_key(db: Database, key: str) -> int:
    """0 if no turn has it."""
    return db.number("SELECT memory_id FROM turns WHERE key = ? AND key != ''", key)


def with_ids(db: Database, ids: list[int]) -> dict[int, tuple[int, TurnRow]]:
    """By its id, each turn with the id of its record."""
    rows = db.rows(f"SELECT * FROM turns WHERE id IN ({slots(ids)}) AND NOT rewound", *ids)
    return {row["id"]: (row.pop("memory_id"), _loaded(row)) for row in rows}


def latest_number(db: Database, record_id: int) -> int:
    return db.number(f"SELECT max(number) FROM turns WHERE {_LIVE}", record_id)


def began_after(db: Database, record_id: int, moment: float) -> float:
    """When the next turn began. Infinity if none has."""
    [at] = db.run("SELECT min(at) FROM turns WHERE memory_id = ? AND at > ?", record_id, moment).fetchone()
    return at or float("inf")


def queue_for_indexing(db: Database, turn_id: int) -> None:
    """`index.py` knows a turn by the negative of its id."""
    db.run("INSERT OR IGNORE INTO unindexed VALUES (?)", -turn_id)


def commands_of(db: Database, record_id: int, turn: TurnRow) -> list[str]:
    """The first line of each command that was run in the turn, once."""
    ended = began_after(db, record_id, turn.at)
    return list(dict.fromkeys(fact.text for fact in facts.between(db, record_id, FactKind.COMMAND, turn.at, ended)))
