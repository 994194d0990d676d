"""Withdrawing what was saved in turns that the person rewound."""

import json

from engram_hooks.capture import bookmark
from engram_hooks.capture.rewinds import Rewind
from engram_hooks.protocol import summaries
from engram_hooks.store import claims, memories, next_steps, sessions, threads, turns, untracked
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.store.sessions import Session
from engram_hooks.store.threads import State, StoredThread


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
        elif not memory.deleted_at:
            _withdraw(db, memory, rewind)
        if memory.kind == "summary" and not memory.deleted_at and not summaries.missing(json.loads(memory.sections)):
            mark.summary_at = memory.updated_at
    claims.release(db, session.id)
    sessions.rewound(db, session, bookmark.dump(mark), settled_at=mark.summary_at)


def _withdraw(db: Database, memory: Memory, rewind: Rewind) -> None:
    def is_abandoned(at: float) -> bool:
        return 0 < rewind.began <= at < rewind.ended

    if memory.kind == "summary" and is_abandoned(memory.updated_at):
        earlier = [old for old in memories.revisions(db, memory.id) if old.updated_at < rewind.began]
        if kept := max(earlier, key=lambda old: old.updated_at, default=None):
            text = {"title": kept.title, "content": kept.content, "sections": json.loads(kept.sections)}
            memories.change(db, memory, **text, updated_at=kept.updated_at, files="{}")
        else:
            memories.change(db, memory, deleted_at=now())
        _withdraw_steps(db, memory, rewind.began)
    elif memory.kind != "summary" and is_abandoned(memory.created_at):
        # A discovery may still be true, so search keeps it. The briefing does not.
        memories.change(db, memory, standing=Standing.PAST)
        _withdraw_steps(db, memory, rewind.began)


def _withdraw_steps(db: Database, memory: Memory, since: float) -> None:
    """Put the threads back as they were. Tracking the session again does the rest."""
    concerned = next_steps.take_back(db, memory.id, since)
    if memory.deleted_at:
        for thread in threads.led_by(db, memory.id):
            _hand_back(db, thread, memory)
            concerned.add(thread.id)
    for thread in (threads.get(db, id) for id in concerned):
        if not thread.closed_at:
            threads.reopen(db, thread)
            threads.settle(db, thread, State.WITHDRAWN)


def _hand_back(db: Database, thread: StoredThread, withdrawn: Memory) -> None:
    """To the session whose thread the withdrawn summary continued, if there is one."""
    for id in threads.members(db, thread):
        session, parts = sessions.find(db, id), memories.handoff_parts(db, id)
        if session and parts and id != withdrawn.session_id:
            earlier = next((part for part in parts if part.kind == "summary"), parts[0])
            next_steps.hand_back(db, withdrawn.id, earlier.id)
            threads.remove_member(db, withdrawn.session_id or "")
            threads.handed_to(db, thread, session, earlier, session.branch)
            untracked.add(db, earlier.id)
            return
