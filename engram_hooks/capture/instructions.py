"""Keeping standing instructions, each once. Only the person's words renew one, since a model copies its briefing."""

from collections.abc import Iterable

from engram_hooks.protocol import likeness, lists, orders
from engram_hooks.protocol.sections import Sections
from engram_hooks.protocol.text import DAY, digest, fold, one_line
from engram_hooks.store import memories, tombstones
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.store.sessions import Session

_MOST_COMPARED = 200
_MOST_FROM_A_SUMMARY = 20
_LONGEST = 500
_LIFETIMES_REMEMBERED = 2  # so that a lapsed or deleted instruction is not brought back by a copy of it


def typed(db: Database, session: Session, found: Iterable[tuple[str, float]]) -> None:
    """The person's own words, each with its time."""
    if not session.attended:
        return
    for text, at in found:
        same = _same(db, session, text, at)
        if same is None or (same.deleted_at or at) < at:
            _add(db, session, Standing.TYPED, text, at)
        elif same.updated_at <= at and not (same.deleted_at or same.promoted_to):
            fields = {"standing": Standing.TYPED, "session_id": session.id, "updated_at": at}
            memories.change(db, same, title=text, content=text, **fields)


def reported(db: Database, session: Session, summary: Memory, found: Sections) -> None:
    """The model's account, from a summary's Instructions."""
    listed = []
    if session.attended:
        listed = lists.items(found.get("Instructions", ""))
    for item in listed[:_MOST_FROM_A_SUMMARY]:
        text = one_line(item, _LONGEST)
        is_for_one_task = orders.is_for_now(text) or fold(text).startswith(("only ", "just ", "solo "))
        if not is_for_one_task and _same(db, session, text, summary.updated_at) is None:
            _add(db, session, Standing.REPORTED, text, summary.updated_at)


def _same(db: Database, session: Session, text: str, at: float) -> Memory | None:
    since = at - _LIFETIMES_REMEMBERED * db.config.note_days * DAY
    known = memories.instructions(db, session.project_id, since, _MOST_COMPARED)
    for old in known:
        if likeness.orders_the_same_thing(text, old.title):
            if not orders.contradicts(text, old.title):
                return old
            if not old.deleted_at and old.standing != Standing.PAST:
                return None  # it reverses the newest instruction on the subject
    return None


def _add(db: Database, session: Session, standing: Standing, text: str, at: float) -> None:
    uid = f"{standing}:{session.id}:{digest(text):08x}"
    if tombstones.erased_at(db, "memory", uid):
        return
    if old := memories.with_uid(db, uid):
        if standing == Standing.TYPED:
            memories.change(db, old, deleted_at=None, standing=standing, updated_at=at)
        return
    fields = {"uid": uid, "standing": standing, "session_id": session.id, "updated_at": at}
    memories.add(db, session.project_id, "instruction", text, text, **fields)
