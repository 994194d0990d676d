"""Withdrawing what was saved in turns that the person rewound."""

import json

from engram_hooks.journal import bookmark
from engram_hooks.journal.rewinds import Rewind
from engram_hooks.protocol import lists
from engram_hooks.store import carried, claims, closings, edits, memories, rule_news, rules, sessions, step_lists, turns
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Session


def take_back(db: Database, session: Session, rewind: Rewind) -> None:
    """Withdraw what the abandoned turns saved, and have the transcript read again. The caller holds the lock."""
    old = bookmark.load(session.bookmark)
    mark = bookmark.load("{}")
    mark.rewinds = old.rewinds | {rewind.parent: vars(rewind)}
    mark.deleted_at = old.deleted_at
    for memory in memories.saved_by(db, session.id):
        if memory.kind == "automatic":
            mark.deleted_at = max(mark.deleted_at, memory.deleted_at or 0.0)
            if not memory.deleted_at:
                turns.remove_all(db, memory.id)
                edits.remove_between(db, memory.id, rewind.began, rewind.ended)
        elif not memory.deleted_at:
            _withdraw(db, memory, rewind)
    for listed in step_lists.of_session(db, session.id):
        if not carried.missing(db, memories.get(db, listed.memory_id)):
            mark.summary_at = listed.at
    closings.withdraw(db, session.id, rewind.began, rewind.ended)
    claims.release(db, session.id)
    sessions.rewound(db, session, bookmark.dump(mark), settled_at=mark.summary_at)


def _withdraw(db: Database, memory: Memory, rewind: Rewind) -> None:
    def is_abandoned(at: float) -> bool:
        return 0 < rewind.began <= at < rewind.ended

    if memory.kind == "summary" and is_abandoned(memory.created_at):
        memories.change(db, memory, deleted_at=now())
    elif memory.kind == "summary" and is_abandoned(memory.updated_at):
        _undo_corrections(db, memory, since=rewind.began)
    elif is_abandoned(memory.created_at):
        if rules.is_in_force(db, memory):
            rule_news.add(db, memory, memory.session_id or "")
        # A discovery may still be true, so search keeps it. The briefing does not.
        memories.change(db, memory, standing=Outdated.PAST)


def _undo_corrections(db: Database, summary: Memory, since: float) -> None:
    earlier = [old for old in memories.revisions(db, summary.id) if old.updated_at < since]
    if kept := max(earlier, key=lambda old: old.updated_at, default=None):
        found = json.loads(kept.sections)
        text = {"title": kept.title, "content": kept.content, "sections": found}
        memories.change(db, summary, **text, updated_at=kept.updated_at, files="{}")
        step_lists.correct(db, summary.id, lists.steps(found.get("Next Steps", "")))
