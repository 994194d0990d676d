"""Rules, and the decisions and conventions that wait with them on their way to the project's docs.

A rule is how the person wants work done: a `preference` note, or an `instruction` that is already stored. It is in
force until it is deleted, promoted, rewound or superseded. Two tables say what the person has been told:

rule_news   the rules that were kept or withdrawn, and that the person has yet to hear of
knowledge   for each rule or decision, the passages of the docs that its author could have read, the later ones that
            the person has been told of, and whether the move was offered. A passage is known by its checksum
"""

import json
from typing import NamedTuple

from engram_hooks.errors import InvalidInput
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Outdated, RuleSource
from engram_hooks.store.profiles import VISIBLE
from engram_hooks.store.sessions import Session
from engram_hooks.text import note_format
from engram_hooks.text.strings import digest

_IN_FORCE = """
    deleted_at IS NULL AND promoted_to IS NULL AND (standing IS NULL OR standing = 'typed')
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id AND NOT attended)
"""
_PERSONAL = f"INDEXED BY personal_preferences WHERE type = 'preference' AND scope = 'personal' AND {VISIBLE}"
_SOURCES = (
    "INDEXED BY instructions WHERE kind = 'instruction' AND project_id = ?1",
    "INDEXED BY preferences WHERE type = 'preference' AND scope = 'project' AND project_id = ?1",
    _PERSONAL,
)

LONGEST = 1000  # characters
_DECISIONS = """
    INDEXED BY decisions WHERE kind = 'note' AND type IN ('decision', 'pattern') AND scope = 'project'
    AND deleted_at IS NULL AND standing IS NULL AND promoted_to IS NULL AND project_id = ?
"""
_NEWEST = "ORDER BY updated_at DESC LIMIT ?"


def checksums(db: Database, project_id: int) -> dict[str, int]:
    """Of the text of each rule in force, by its id. With the personal rules of every project."""
    sql = " UNION ALL ".join(f"SELECT id, title, digest FROM memories {source} AND {_IN_FORCE}" for source in _SOURCES)
    return {str(id): digest(title) ^ of_content for id, title, of_content in db.run(sql, project_id)}


def is_rule(memory: Memory) -> bool:
    """Whether or not it is in force."""
    return memory.type in ("instruction", "preference")


def text(rule: Memory) -> str:
    """All of it, on one line."""
    return (
        " ".join(rule.title.split())
        if rule.kind == "instruction"
        else note_format.in_one_line(rule.title, rule.content)
    )


def standing_in_force(rule: Memory) -> str | None:
    return RuleSource.TYPED if rule.kind == "instruction" else None


def refuse_if_too_long(title: str, content: str) -> None:
    if (length := len(note_format.in_one_line(title, content))) > LONGEST:
        raise InvalidInput(
            f"A rule is briefed whole, so it has at most {LONGEST:,} characters, and this has {length:,}. "
            "Shorten it, split it, or put it in the project's docs."
        )


def is_in_force(db: Database, memory: Memory) -> bool:
    return is_rule(memory) and bool(memories.select(db, f"WHERE id = ?1 AND {_IN_FORCE}", memory.id))


def in_force(db: Database, project_id: int) -> list[Memory]:
    """Newest first, with the personal ones of every project."""
    ids = json.dumps(list(map(int, checksums(db, project_id))))
    return memories.select(db, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY updated_at DESC, id DESC", ids)


def everywhere(db: Database) -> list[Memory]:
    """Those in force in any project."""
    return memories.select(db, f"WHERE type IN ('instruction', 'preference') AND {_IN_FORCE} ORDER BY id")


def waiting(db: Database) -> list[Memory]:
    """Those that an import brought, in any project, and that the person has yet to put in force."""
    return memories.select(db, "WHERE standing = ? AND deleted_at IS NULL ORDER BY id", Outdated.WAITING)


def changes(db: Database, project_id: int, heard: dict[str, int]) -> tuple[list[Memory], list[int]]:
    """The rules that are new or reworded since `heard`, and the ids of those that are no longer in force."""
    present = checksums(db, project_id)
    new = [rule for rule in in_force(db, project_id) if heard.get(str(rule.id)) != present.get(str(rule.id))]
    return new, sorted(map(int, heard.keys() - present.keys()))


def heard_by(db: Database, session: Session, ids: set[int]) -> None:
    """The session changed these itself, and need not be told."""
    present = checksums(db, session.project_id)
    heard = {id: checksum for id, checksum in session.heard_rules.items() if int(id) not in ids}
    sessions.heard(db, session, heard | {id: checksum for id, checksum in present.items() if int(id) in ids})


def personal_with_text(db: Database, content: str) -> list[Memory]:
    """The live personal rules that say this, whatever the spacing, and whichever project they were saved in."""
    found = memories.select(db, f"{_PERSONAL} AND deleted_at IS NULL AND promoted_to IS NULL")
    return [rule for rule in found if rule.content.split() == content.split()]


def withdrawn(db: Database, project_id: int) -> list[Memory]:
    """The project's withdrawn rules, and every personal one."""
    clause = "WHERE type IN ('instruction', 'preference') AND deleted_at IS NOT NULL"
    return memories.select(db, f"{clause} AND (+project_id = ? OR scope = 'personal') AND {VISIBLE}", project_id)


def withdrawn_from_session(db: Database, session_id: str) -> list[Memory]:
    """Those that the session set, and that have since been withdrawn."""
    clause = "WHERE session_id = ? AND type IN ('instruction', 'preference') AND deleted_at IS NOT NULL"
    return memories.select(db, clause, session_id)


def add_news(db: Database, rule: Memory, session_id: str) -> None:
    """`session_id` is of the session that changed it. It is empty if none did."""
    db.run("INSERT OR REPLACE INTO rule_news VALUES (?, ?)", rule.id, session_id)


def news_of_session(db: Database, session_id: str) -> list[Memory]:
    return memories.select(db, "WHERE id IN (SELECT memory_id FROM rule_news WHERE session_id = ?)", session_id)


def sessions_with_news(db: Database, project_id: int) -> list[str]:
    """Those that have news of the project's rules."""
    sql = "SELECT DISTINCT rule_news.session_id FROM rule_news CROSS JOIN memories ON id = memory_id"
    return [session_id for (session_id,) in db.run(f"{sql} WHERE project_id = ?", project_id)]


def ids_with_news(db: Database) -> set[int]:
    return {id for (id,) in db.run("SELECT memory_id FROM rule_news")}


def clear_news(db: Database, rules: list[Memory]) -> None:
    for rule in rules:
        db.run("DELETE FROM rule_news WHERE memory_id = ?", rule.id)


class DocsSeen(NamedTuple):
    seen: list[int]
    told: list[int]  # the latest first
    is_offered: bool


def is_knowledge(memory: Memory) -> bool:
    return memory.type in (*note_format.DECISION_TYPES, "preference", "instruction")


def decisions(db: Database, project_id: int, limit: int) -> list[Memory]:
    """With the conventions, newest first."""
    return memories.select(db, _DECISIONS + _NEWEST, project_id, limit)


def never_offered(db: Database, project_id: int, limit: int, before: float) -> list[Memory]:
    condition = "AND updated_at < ? AND id NOT IN (SELECT memory_id FROM knowledge WHERE offered)"
    return memories.select(db, f"{_DECISIONS} {condition} {_NEWEST}", project_id, before, limit)


def docs_seen(db: Database, memory_id: int) -> DocsSeen:
    for seen, told, offered in db.run("SELECT seen, told, offered FROM knowledge WHERE memory_id = ?", memory_id):
        return DocsSeen(seen=json.loads(seen), told=json.loads(told), is_offered=bool(offered))
    return DocsSeen(seen=[], told=[], is_offered=False)


def set_docs_seen(db: Database, memory_id: int, noted: DocsSeen) -> None:
    sql = "INSERT OR REPLACE INTO knowledge SELECT id, ?, ?, ? FROM memories WHERE id = ?"
    db.run(sql, json.dumps(noted.seen), json.dumps(noted.told), noted.is_offered, memory_id)
