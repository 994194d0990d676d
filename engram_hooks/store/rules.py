"""Rules: how the person wants work done. A rule is a `preference` note, or an `instruction` that the person typed.

A rule is in force until it is deleted, promoted, rewound or superseded.
"""

from engram_hooks.protocol import notes
from engram_hooks.protocol.text import DAY, one_line
from engram_hooks.store import memories
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory

_LONGEST = 300
_IS_IN_FORCE = """
    deleted_at IS NULL AND promoted_to IS NULL AND (standing IS NULL OR standing = 'typed')
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id AND NOT attended)
"""
_PERSONAL = "INDEXED BY personal_preferences WHERE type = 'preference' AND scope = 'personal'"
_SOURCES = (
    "INDEXED BY instructions WHERE kind = 'instruction' AND project_id = ?1",
    "INDEXED BY preferences WHERE type = 'preference' AND scope = 'project' AND project_id = ?1",
    _PERSONAL,
)


def is_rule(memory: Memory) -> bool:
    """Whether or not it is in force."""
    return memory.type in ("instruction", "preference")


def text(rule: Memory) -> str:
    if rule.kind == "instruction":
        return one_line(rule.title, _LONGEST)
    return one_line(notes.gist(rule.title, rule.content), _LONGEST)


def is_in_force(db: Database, memory: Memory) -> bool:
    return is_rule(memory) and bool(memories.select(db, f"WHERE id = ?1 AND {_IS_IN_FORCE}", memory.id))


def in_force(db: Database, project_id: int, limit: int = -1) -> list[Memory]:
    """Newest first, with the personal ones of every project. `limit` holds for each source."""
    clauses = (f"{source} AND {_IS_IN_FORCE} ORDER BY updated_at DESC LIMIT ?2" for source in _SOURCES)
    found = (rule for clause in clauses for rule in memories.select(db, clause, project_id, limit))
    return sorted(found, key=lambda rule: (-rule.updated_at, -rule.id))


def personal_with_text(db: Database, content: str) -> list[Memory]:
    """The live personal rules that say this, whatever the spacing, and whichever project they were saved in."""
    found = memories.select(db, f"{_PERSONAL} AND deleted_at IS NULL AND promoted_to IS NULL")
    return [rule for rule in found if rule.content.split() == content.split()]


def withdrawn(db: Database, project_id: int, since: float = 0) -> list[Memory]:
    """With the personal ones of every project."""
    clause = "WHERE type IN ('instruction', 'preference') AND deleted_at IS NOT NULL AND deleted_at > ?"
    return memories.select(db, f"{clause} AND (+project_id = ? OR scope = 'personal')", since, project_id)


def withdrawn_since(db: Database, project_id: int, moment: float) -> list[Memory]:
    """Of those that were there before it."""
    return [rule for rule in withdrawn(db, project_id, moment) if rule.created_at <= moment]


def ever_typed(db: Database, project_id: int) -> list[Memory]:
    """With those that are no longer in force."""
    return memories.select(db, "INDEXED BY instructions WHERE kind = 'instruction' AND project_id = ?", project_id)


def taken_back(db: Database, project_id: int) -> set[str]:
    """The sentences that the person typed as rules, and has since withdrawn or reworded."""
    typed = ever_typed(db, project_id)
    sentences = {rule.title for rule in typed if rule.deleted_at}
    sentences |= {old.title for rule in typed if rule.revision > 1 for old in memories.revisions(db, rule.id)}
    return sentences - {rule.title for rule in typed if not rule.deleted_at}


def is_old(db: Database, rule: Memory) -> bool:
    return rule.updated_at < now() - db.config.note_days * DAY
