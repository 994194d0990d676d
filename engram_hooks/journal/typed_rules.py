"""Keeping the rules that the person has typed, each once."""

from collections.abc import Iterable

from engram_hooks.protocol.text import digest, letters_only
from engram_hooks.store import memories, rule_news, rules, tombstones
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, RuleSource
from engram_hooks.store.sessions import Session


def keep(db: Database, session: Session, found: Iterable[tuple[str, float]]) -> None:
    """The person's own words, each with its time. A transcript that is read again brings no withdrawn rule back."""
    if not session.attended:
        return
    for text, at in found:
        words = letters_only(text)
        same = [old for old in rules.ever_typed(db, session.project_id) if letters_only(old.title) == words]
        if any(old.promoted_to or at <= max(old.updated_at, old.deleted_at or 0) for old in same):
            continue
        rule = next((old for old in same if rules.is_in_force(db, old)), None) or _store(db, session, text, at)
        if rule:
            memories.change(db, rule, updated_at=at)  # typed again, it outranks those that came between
            rule_news.add(db, rule, session.id)


def _store(db: Database, session: Session, text: str, at: float) -> Memory | None:
    uid = f"{RuleSource.TYPED}:{session.id}:{digest(text):08x}"
    if tombstones.erased_at(db, "memory", uid):
        return None
    old = memories.with_uid(db, uid)
    if old is None:
        fields = {"uid": uid, "standing": RuleSource.TYPED, "session_id": session.id, "updated_at": at}
        return memories.add(db, session.project_id, "instruction", text, text, **fields)
    if at <= max(old.updated_at, old.deleted_at or 0):  # the very prompt that it came from, though since reworded
        return None
    memories.change(db, old, deleted_at=None, standing=RuleSource.TYPED, updated_at=at)
    return old
