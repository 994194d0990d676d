"""The rules that were kept or withdrawn without the person having been told yet."""

from engram_hooks.store import memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory


def add(db: Database, rule: Memory, session_id: str) -> None:
    """`session_id` is of the session that changed it. It is empty if none did."""
    db.run("INSERT OR REPLACE INTO rule_news VALUES (?, ?)", rule.id, session_id)


def of_session(db: Database, session_id: str) -> list[Memory]:
    return memories.select(db, "WHERE id IN (SELECT memory_id FROM rule_news WHERE session_id = ?)", session_id)


def sessions_in(db: Database, project_id: int) -> list[str]:
    """Those that have news of the project's rules."""
    sql = "SELECT DISTINCT rule_news.session_id FROM rule_news CROSS JOIN memories ON id = memory_id"
    return [session_id for (session_id,) in db.run(f"{sql} WHERE project_id = ?", project_id)]


def ids(db: Database) -> set[int]:
    return {id for (id,) in db.run("SELECT memory_id FROM rule_news")}


def told(db: Database, rules: list[Memory]) -> None:
    for rule in rules:
        db.run("DELETE FROM rule_news WHERE memory_id = ?", rule.id)
