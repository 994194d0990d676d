"""What one of the person's profiles may see of another's. A profile is a host's folder of settings.

A memory belongs to the profile of the session that saved it. Another profile sees it only if it is not personal, and
that profile has had a session in its project. A memory with no profile is common to all. A reader with none sees all.
"""

from engram_hooks.store.database import Database
from engram_hooks.text.strings import digest

# A condition on a row of `memories`. `reader()` is the connection's profile.
VISIBLE = """(
    reader() = '' OR memories.profile IN ('', reader()) OR (memories.scope = 'project' AND EXISTS (
        SELECT 1 FROM sessions WHERE sessions.profile = reader() AND sessions.project_id = memories.project_id
    ))
)"""


def term(profile: str) -> str:
    """In the search index."""
    return f"_o{digest(profile):08x}"


def others(db: Database) -> list[str]:
    """The profiles that have memories, but for the reader's. Empty, for a reader that has no profile."""
    found, sql = [""], "SELECT min(profile) FROM memories WHERE profile > ? AND profile != ''"  # a step of the index
    while db.profile and (profile := db.run(sql, found[-1]).fetchone()[0]):
        found.append(profile)
    return [profile for profile in found if profile not in ("", db.profile)]


def opened(db: Database) -> list[int]:
    """The ids of the projects in which the reader has had a session."""
    return [id for (id,) in db.run("SELECT DISTINCT project_id FROM sessions WHERE profile = ?", db.profile)]


def is_anothers(db: Database, project_id: int) -> bool:
    """Whether another profile has had a session in the project, and the reader has not."""
    sql = "SELECT 1 FROM sessions WHERE profile = ? AND project_id = ? LIMIT 1"
    has_opened = db.number(sql, db.profile, project_id)
    return not has_opened and any(db.number(sql, profile, project_id) for profile in others(db))
