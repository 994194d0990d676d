"""Rules: how the person wants work done. A rule is a `preference` note, or an `instruction` that is already stored.

A rule is in force until it is deleted, promoted, rewound or superseded.
"""

import json

from engram_hooks.errors import InvalidInput
from engram_hooks.protocol import notes
from engram_hooks.store import memories, rules_in_force, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Outdated, RuleSource
from engram_hooks.store.profiles import VISIBLE
from engram_hooks.store.rules_in_force import CONDITION, PERSONAL
from engram_hooks.store.sessions import Session

LONGEST = 1000  # characters


def is_rule(memory: Memory) -> bool:
    """Whether or not it is in force."""
    return memory.type in ("instruction", "preference")


def text(rule: Memory) -> str:
    """All of it, on one line."""
    return " ".join(rule.title.split()) if rule.kind == "instruction" else notes.in_one_line(rule.title, rule.content)


def standing_in_force(rule: Memory) -> str | None:
    return RuleSource.TYPED if rule.kind == "instruction" else None


def refuse_if_too_long(title: str, content: str) -> None:
    if (length := len(notes.in_one_line(title, content))) > LONGEST:
        raise InvalidInput(
            f"A rule is briefed whole, so it has at most {LONGEST:,} characters, and this has {length:,}. "
            "Shorten it, split it, or put it in the project's docs."
        )


def is_in_force(db: Database, memory: Memory) -> bool:
    return is_rule(memory) and bool(memories.select(db, f"WHERE id = ?1 AND {CONDITION}", memory.id))


def in_force(db: Database, project_id: int) -> list[Memory]:
    """Newest first, with the personal ones of every project."""
    ids = json.dumps(list(map(int, rules_in_force.checksums(db, project_id))))
    return memories.select(db, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY updated_at DESC, id DESC", ids)


def everywhere(db: Database) -> list[Memory]:
    """Those in force in any project."""
    return memories.select(db, f"WHERE type IN ('instruction', 'preference') AND {CONDITION} ORDER BY id")


def waiting(db: Database) -> list[Memory]:
    """Those that an import brought, in any project, and that the person has yet to put in force."""
    return memories.select(db, "WHERE standing = ? AND deleted_at IS NULL ORDER BY id", Outdated.WAITING)


def changes(db: Database, project_id: int, heard: dict[str, int]) -> tuple[list[Memory], list[int]]:
    """The rules that are new or reworded since `heard`, and the ids of those that are no longer in force."""
    present = rules_in_force.checksums(db, project_id)
    new = [rule for rule in in_force(db, project_id) if heard.get(str(rule.id)) != present.get(str(rule.id))]
    return new, sorted(map(int, heard.keys() - present.keys()))


def heard_by(db: Database, session: Session, ids: set[int]) -> None:
    """The session changed these itself, and need not be told."""
    present = rules_in_force.checksums(db, session.project_id)
    heard = {id: checksum for id, checksum in session.heard_rules.items() if int(id) not in ids}
    sessions.heard(db, session, heard | {id: checksum for id, checksum in present.items() if int(id) in ids})


def personal_with_text(db: Database, content: str) -> list[Memory]:
    """The live personal rules that say this, whatever the spacing, and whichever project they were saved in."""
    found = memories.select(db, f"{PERSONAL} AND deleted_at IS NULL AND promoted_to IS NULL")
    return [rule for rule in found if rule.content.split() == content.split()]


def withdrawn(db: Database, project_id: int) -> list[Memory]:
    """With the personal ones of every project."""
    clause = "WHERE type IN ('instruction', 'preference') AND deleted_at IS NOT NULL"
    return memories.select(db, f"{clause} AND (+project_id = ? OR scope = 'personal') AND {VISIBLE}", project_id)


def no_longer_in_force(db: Database, session_id: str) -> list[Memory]:
    """Those that the session set, and that have since been withdrawn."""
    clause = "WHERE session_id = ? AND type IN ('instruction', 'preference') AND deleted_at IS NOT NULL"
    return memories.select(db, clause, session_id)
