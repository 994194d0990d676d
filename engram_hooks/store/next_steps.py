"""The numbered steps of a thread. A step's text goes when the handoff that it came from is erased."""

from engram_hooks.store import threads
from engram_hooks.store.database import Database, slots
from engram_hooks.store.threads import State, StoredThread
from engram_hooks.values import Json, Value


class StoredStep(Value):
    id: int
    thread_id: int
    number: int  # never reused within its thread
    memory_id: int  # the part of a handoff that last stated it
    text: str
    state: str
    reason: str  # why it is not open. It names memories and commits, and quotes none
    cause_id: int | None  # the memory that last changed its state
    created_at: float
    changed_at: float


def of_threads(db: Database, ids: list[int], *, deleted: bool = False) -> list[StoredStep]:
    """In order. Those of a deleted handoff are given only with `deleted`."""
    sql = (
        "SELECT next_steps.* FROM next_steps JOIN memories ON memories.id = memory_id "
        f"WHERE thread_id IN ({slots(ids)}) AND (? OR deleted_at IS NULL) AND state != ? ORDER BY thread_id, number"
    )
    return [StoredStep(**row) for row in db.rows(sql, *ids, deleted, State.WITHDRAWN)]


def add(db: Database, thread: StoredThread, memory_id: int, text: str, at: float, number: int = 0) -> StoredStep:
    row: Json = {"thread_id": thread.id, "number": number or threads.next_number(db, thread), "memory_id": memory_id}
    fields: Json = row | {"text": db.clean(text), "state": State.OPEN, "reason": "", "cause_id": None}
    fields |= {"created_at": at, "changed_at": at}
    return StoredStep(id=db.insert("next_steps", fields), **fields)


def restated(db: Database, step: StoredStep, memory_id: int, text: str, at: float) -> None:
    _set(db, step, memory_id=memory_id, text=db.clean(text), state=State.OPEN, reason="", changed_at=at)


def changed(db: Database, step: StoredStep, state: State, reason: str, at: float, cause_id: int | None = None) -> None:
    _set(db, step, state=state, reason=reason, changed_at=at, cause_id=cause_id)


def _set(db: Database, step: StoredStep, **fields: object) -> None:
    db.update("next_steps", step.id, fields)
    vars(step).update(fields)


def remove_all(db: Database, thread: StoredThread) -> None:
    db.run("DELETE FROM next_steps WHERE thread_id = ?", thread.id)


def take_back(db: Database, memory_id: int, since: float) -> set[int]:
    """Undo what a handoff has added, closed, moved or set aside since a time. Returns the threads concerned."""
    caused = "(cause_id = ?1 AND changed_at >= ?2)"
    added = "(memory_id = ?1 AND created_at >= ?2)"
    concerned = {
        row[0] for row in db.run(f"SELECT thread_id FROM next_steps WHERE {caused} OR {added}", memory_id, since)
    }
    db.run(f"UPDATE next_steps SET state = ?3, reason = '' WHERE {caused}", memory_id, since, State.OPEN)
    db.run(f"UPDATE next_steps SET state = ?3, text = '' WHERE {added}", memory_id, since, State.WITHDRAWN)
    return concerned


def hand_back(db: Database, memory_id: int, earlier_id: int) -> None:
    """The steps that a withdrawn summary restated belong to the earlier handoff again."""
    db.run("UPDATE next_steps SET memory_id = ? WHERE memory_id = ?", earlier_id, memory_id)
