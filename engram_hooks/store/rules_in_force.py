"""Which rules are in force, and which of them a session has heard. Every prompt asks, so this imports little."""

from engram_hooks.protocol.text import digest
from engram_hooks.store.database import Database
from engram_hooks.store.profiles import VISIBLE

CONDITION = """
    deleted_at IS NULL AND promoted_to IS NULL AND (standing IS NULL OR standing = 'typed')
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id AND NOT attended)
"""
PERSONAL = f"INDEXED BY personal_preferences WHERE type = 'preference' AND scope = 'personal' AND {VISIBLE}"
_SOURCES = (
    "INDEXED BY instructions WHERE kind = 'instruction' AND project_id = ?1",
    "INDEXED BY preferences WHERE type = 'preference' AND scope = 'project' AND project_id = ?1",
    PERSONAL,
)


def checksums(db: Database, project_id: int) -> dict[str, int]:
    """Of each one's text, by its id. With the personal ones of every project."""
    sql = " UNION ALL ".join(f"SELECT id, title, digest FROM memories {source} AND {CONDITION}" for source in _SOURCES)
    return {str(id): digest(title) ^ of_content for id, title, of_content in db.run(sql, project_id)}
