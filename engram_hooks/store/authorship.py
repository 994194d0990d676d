"""Taking one session's words out of a memory that several sessions have written, and leaving the others' words.

A saves the title "Tax" with the content "21%". B changes the content to "10%". Without B, the note is "Tax", "21%".
Without A, the title goes too, so it is "10%", "10%".
"""

import json

from engram_hooks.protocol import lists, notes
from engram_hooks.protocol.text import one_line
from engram_hooks.store import memories, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Revision

_LONGEST_TITLE = 100
_AUTHORS = """
    SELECT memories.id, value FROM memories, json_each(authors) WHERE authors != '{}'
    UNION SELECT id, session_id FROM memories WHERE authors != '{}'
    UNION SELECT memory_id, value FROM revisions, json_each(authors)
"""


def every(db: Database) -> dict[str, set[int]]:
    """For each session that has had a hand in a revised memory, the ids of those memories."""
    found: dict[str, set[int]] = {}
    for id, session_id in db.run(_AUTHORS):
        if session_id:
            found.setdefault(session_id, set()).add(id)
    return found


def remove(db: Database, memory: Memory, session_id: str) -> bool:
    """False, with nothing changed, if all of its text is that session's. The caller scrubs."""
    versions = [*reversed(memories.revisions(db, memory.id)), memories.as_a_revision(memory)]
    authors = [memories.authors_of(version, memory) for version in versions]
    kept: list[Revision] = []
    for version, by in zip(versions, authors, strict=True):
        if (by["title"], by["content"]) != (session_id, session_id):
            kept.append(_without(session_id, version, by, kept[-1] if kept else None))
    if not kept:
        return False
    *earlier, latest = [each for place, each in enumerate(kept) if not place or _differ(each, kept[place - 1])]
    fields = latest._asdict() | {"sections": json.loads(latest.sections)}
    if latest.content != memory.content:
        fields["files"] = "{}"
    if authors[-1]["topic_key"] == session_id:
        fields["topic_key"] = None
    if memory.session_id == session_id:
        fields["session_id"] = _session_or_none(db, json.loads(latest.authors)["content"])
    next_steps = fields["sections"].get("Next Steps", "")
    if memory.kind == "summary" and next_steps != json.loads(memory.sections).get("Next Steps", ""):
        step_lists.correct(db, memory.id, lists.steps(next_steps))
    memories.change(db, memory, **fields)
    db.run("DELETE FROM revisions WHERE memory_id = ?", memory.id)
    for old in earlier:
        memories.add_revision(db, memory.id, old)
    return True


def _without(session_id: str, version: Revision, by: dict[str, str | None], before: Revision | None) -> Revision:
    """A title or a content that was the session's gives way to the one before it, or else to the other of the two."""
    other = by["title"]
    if by["title"] == session_id:
        other = by["content"]
        opening = one_line(notes.gist("", version.content) or version.content, _LONGEST_TITLE)
        version = version._replace(title=before.title if before else opening)
    elif by["content"] == session_id and before:
        version = version._replace(content=before.content, sections=before.sections)
    elif by["content"] == session_id:
        version = version._replace(content=version.title, sections="{}")
    authors = {name: other if author == session_id else author for name, author in by.items()}
    return version._replace(authors=json.dumps(authors))


def _differ(one: Revision, other: Revision) -> bool:
    return (one.title, one.content) != (other.title, other.content)


def _session_or_none(db: Database, id: str | None) -> str | None:
    return id if db.number("SELECT 1 FROM sessions WHERE id = ?", id) else None
