"""Which handoffs are one piece of work: those that share a key, directly or through others.

A summary's list takes over the keys of the lists that it replaces. So erasing a summary from the middle of a thread
leaves the thread whole. A record has its own uid as a key, and the key of any thread that it has joined.

    record #1, cut off                      keys: r1
    summary #3, continues #1                keys: r1       the list takes over the key
    summary #5, new work                    keys: l5       a list that continues nothing has its own uid
    summary #7, continues #3 and #5         keys: r1, l5   it replaces both lists
    record #8, guessed to be on that work   keys: r8, r1, l5
"""

import json
from collections.abc import Iterable

from engram_hooks.store.database import Database

_CONNECTED = """
    WITH RECURSIVE found (key) AS (
        SELECT value FROM json_each(?)
        UNION
        SELECT other.key FROM found
        CROSS JOIN links ON links.key = found.key
        CROSS JOIN links AS other ON other.memory_id = links.memory_id AND other.list_uid = links.list_uid
        WHERE other.key != found.key
        AND (SELECT deleted_at FROM memories WHERE id = links.memory_id) IS NULL
        AND NOT EXISTS (SELECT 1 FROM step_lists WHERE uid = links.list_uid AND withdrawn)
    )
    SELECT key FROM found ORDER BY key
"""
_WITH_KEYS = "key IN (SELECT value FROM json_each(?))"


def add(db: Database, memory_id: int, keys: Iterable[str], at: float, list_uid: str = "") -> None:
    rows = [(key, memory_id, list_uid, at) for key in keys]
    db.connection.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", rows)


def replace_for_record(db: Database, memory_id: int, keys: Iterable[str], at: float) -> None:
    """`at` is the time of the handoff from which they were worked out."""
    db.run("DELETE FROM links WHERE memory_id = ?", memory_id)
    add(db, memory_id, keys, at)


def keys_of(db: Database, memory_id: int) -> list[str]:
    """For a summary, of all the lists that it has ever had."""
    return [row[0] for row in db.run("SELECT DISTINCT key FROM links WHERE memory_id = ? ORDER BY key", memory_id)]


def made_at(db: Database, memory_id: int) -> float:
    return float(db.run("SELECT coalesce(max(at), 0) FROM links WHERE memory_id = ?", memory_id).fetchone()[0])


def connected(db: Database, keys: Iterable[str]) -> list[str]:
    """These keys, and all that live handoffs tie to them."""
    return [row[0] for row in db.run(_CONNECTED, json.dumps(list(keys)))]


def records(db: Database, keys: list[str]) -> list[int]:
    """The ids of the live records that have any of these keys, newest first."""
    sql = (
        f"SELECT id FROM memories WHERE id IN (SELECT memory_id FROM links WHERE {_WITH_KEYS} AND list_uid = '') "
        "AND deleted_at IS NULL ORDER BY updated_at DESC"
    )
    return [row[0] for row in db.run(sql, json.dumps(keys))]
