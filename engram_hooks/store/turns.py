"""Each turn's request and closing answer. Turns belong to their session's automatic record, and go with it."""

from collections.abc import Iterable

from engram_hooks.store import unindexed
from engram_hooks.store.database import Database, slots
from engram_hooks.store.memories import Memory
from engram_hooks.values import Json, Value


class Turn(Value):
    """One request of the person's, and the last thing that the model said to it."""

    number: int  # from 1
    at: float
    request: str  # both ends of a long one, with a mark in place of each paste
    answer: str  # empty if the model said nothing


def save(db: Database, record: Memory, turns: Iterable[Turn]) -> None:
    """Add or replace each. A turn without a request only gives the stored one its answer."""
    for turn in turns:
        old = db.rows("SELECT id FROM turns WHERE memory_id = ? AND number = ?", record.id, turn.number)
        row: Json = {"memory_id": record.id, "number": turn.number, "answer": db.clean(turn.answer)}
        if turn.request or not old:
            row |= {"at": turn.at, "request": db.clean(turn.request)}
        if old:
            db.update("turns", old[0]["id"], row)
        id = old[0]["id"] if old else db.insert("turns", row)
        unindexed.add(db, -id)


def of_record(db: Database, memory_id: int) -> list[Turn]:
    sql = "SELECT number, at, request, answer FROM turns WHERE memory_id = ? ORDER BY number"
    return [Turn(**row) for row in db.rows(sql, memory_id)]


def ends_of(db: Database, memory_id: int, number: int, after: float, first: int, last: int) -> list[Turn]:
    """The `first` and the `last` so many of the turns from this number on that came after a moment."""
    sql = "SELECT number, at, request, answer FROM turns WHERE memory_id = ? AND number >= ? AND at > ? ORDER BY number"
    rows = db.rows(f"{sql} LIMIT ?", memory_id, number, after, first)
    rows += db.rows(f"{sql} DESC LIMIT ?", memory_id, number, after, last)
    by_number = {row["number"]: Turn(**row) for row in rows}
    return [by_number[each] for each in sorted(by_number)]


def answer_of(db: Database, memory_id: int, number: int) -> str:
    row = db.run("SELECT answer FROM turns WHERE memory_id = ? AND number = ?", memory_id, number).fetchone()
    return str(row[0]) if row else ""


def requests_since(db: Database, memory_id: int, moment: float) -> list[str]:
    return [row[0] for row in db.run("SELECT request FROM turns WHERE memory_id = ? AND at > ?", memory_id, moment)]


def last_at(db: Database, memory_id: int) -> float:
    row = db.run("SELECT at FROM turns WHERE memory_id = ? ORDER BY number DESC LIMIT 1", memory_id).fetchone()
    return float(row[0]) if row else 0.0


def with_ids(db: Database, ids: list[int]) -> dict[int, tuple[int, Turn]]:
    """By its id, each turn with the id of its record."""
    found = {}
    for row in db.rows(f"SELECT * FROM turns WHERE id IN ({slots(ids)})", *ids):
        id, memory_id = row.pop("id"), row.pop("memory_id")
        found[id] = memory_id, Turn(**row)
    return found


def latest_number(db: Database, memory_id: int) -> int:
    return db.number("SELECT max(number) FROM turns WHERE memory_id = ?", memory_id)


def remove_all(db: Database, memory_id: int) -> None:
    from engram_hooks.store import index

    index.remove_turns(db, memory_id)
    db.run("DELETE FROM turns WHERE memory_id = ?", memory_id)
