"""Rules, decisions and conventions only wait here, on their way to the project's docs.

For each, the store notes which passages of the docs its author was shown or could have read, which later passages the
person has been told of, and whether the person has been offered the move. A passage is known by its checksum.
"""

import json
from typing import NamedTuple

from engram_hooks.store import memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory

NOTE_TYPES = ("decision", "pattern")
_DECISIONS = """
    INDEXED BY decisions WHERE kind = 'note' AND type IN ('decision', 'pattern') AND scope = 'project'
    AND deleted_at IS NULL AND standing IS NULL AND promoted_to IS NULL AND project_id = ?
"""
_NEWEST = "ORDER BY updated_at DESC LIMIT ?"


class Noted(NamedTuple):
    seen: list[int]
    told: list[int]  # the latest first
    is_offered: bool


def is_knowledge(memory: Memory) -> bool:
    return memory.type in (*NOTE_TYPES, "preference", "instruction")


def decisions(db: Database, project_id: int, limit: int) -> list[Memory]:
    """With the conventions, newest first."""
    return memories.select(db, _DECISIONS + _NEWEST, project_id, limit)


def never_offered(db: Database, project_id: int, limit: int, before: float) -> list[Memory]:
    condition = "AND updated_at < ? AND id NOT IN (SELECT memory_id FROM knowledge WHERE offered)"
    return memories.select(db, f"{_DECISIONS} {condition} {_NEWEST}", project_id, before, limit)


def of(db: Database, memory_id: int) -> Noted:
    for seen, told, offered in db.run("SELECT seen, told, offered FROM knowledge WHERE memory_id = ?", memory_id):
        return Noted(seen=json.loads(seen), told=json.loads(told), is_offered=bool(offered))
    return Noted(seen=[], told=[], is_offered=False)


def put(db: Database, memory_id: int, noted: Noted) -> None:
    sql = "INSERT OR REPLACE INTO knowledge SELECT id, ?, ?, ? FROM memories WHERE id = ?"
    db.run(sql, json.dumps(noted.seen), json.dumps(noted.told), noted.is_offered, memory_id)
