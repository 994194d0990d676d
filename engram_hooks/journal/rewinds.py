"""Taking back the turns that the person rewound, with what was saved in them.

A rewind leaves the abandoned turns in the transcript, and the next request follows the same point as the first of them.
"""

import json

from engram_hooks.store import closings, edits, facts, memories, rules, sessions, step_lists, turns
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory, Outdated, Revision
from engram_hooks.store.sessions import Session
from engram_hooks.text import summary_format


def take_back(db: Database, session: Session, record: Memory, began: float, ended: float) -> None:
    """The abandoned turns lie between these two times. The caller holds the lock."""
    turns.rewind(db, record.id, began)
    facts.remove_between(db, record.id, began, ended)
    edits.remove_between(db, record.id, began, ended)
    edited = {edit.path for edit in edits.of_record(db, record.id)}
    fingerprints = {path: mark for path, mark in json.loads(record.files).items() if path in edited}
    memories.change(db, record, files=json.dumps(fingerprints))
    closings.withdraw(db, session.id, began, ended)
    for memory in memories.written_by(db, session.id, began):
        if memory.kind == "automatic" or memory.updated_at >= ended:  # it has been saved again since
            continue
        if memory.session_id == session.id and memory.created_at >= began:
            _withdraw(db, memory)
        elif memory.kind in ("note", "summary"):
            _restore_earlier_text(db, memory, session.id, began)
    if began <= session.settled_at < ended:
        saved = step_lists.of_session(db, session.id)
        complete = (each.at for each in saved if not step_lists.missing_sections(db, memories.get(db, each.memory_id)))
        sessions.rewound(db, session, settled_at=max(complete, default=0.0))


def _withdraw(db: Database, memory: Memory) -> None:
    if memory.kind == "summary":
        memories.change(db, memory, deleted_at=now())
        return
    if rules.is_in_force(db, memory):
        rules.add_news(db, memory, memory.session_id or "")
    # A discovery may still be true, so search keeps it. The briefing does not.
    memories.change(db, memory, standing=Outdated.PAST)


def _restore_earlier_text(db: Database, memory: Memory, session_id: str, began: float) -> None:
    """The text that the memory had before this session changed it. The rewound text becomes a revision."""

    def is_rewound(text: Memory | Revision) -> bool:
        authors = memories.authors_of(text, memory)
        return text.updated_at >= began and session_id in (authors["title"], authors["content"])

    kept = next((old for old in memories.revisions(db, memory.id) if not is_rewound(old)), None)
    if kept is None or not is_rewound(memory):
        return
    found = json.loads(kept.sections)
    text = {"title": kept.title, "content": kept.content, "sections": found, "authors": kept.authors}
    memories.change(db, memory, **text, updated_at=kept.updated_at, files="{}")
    if memory.kind == "summary":
        step_lists.correct(db, memory.id, summary_format.steps(found.get("Next Steps", "")))
    elif rules.is_in_force(db, memory):
        rules.add_news(db, memory, session_id)
