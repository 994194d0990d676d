"""What a session leaves for the next, and which session's matters most."""

import json

from engram_hooks.protocol import summaries
from engram_hooks.protocol.sections import Sections
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Value

NAMES = {"summary": "summary", "compaction": "compaction summary", "automatic": "automatic record"}
_BRANCH_PREFERRED_FOR = 30 * 86_400
_NEXT = ("Open tasks", "Next Steps", "Pending Tasks")


class Handoff(Value):
    session: Session
    parts: list[Memory]  # oldest first: summary, compaction, automatic record


def load(db: Database, session: Session) -> Handoff | None:
    found = memories.handoff_parts(db, session.id)
    # An unconfirmed compaction may be a subagent's, so it counts only when there is nothing else.
    parts = [part for part in found if part.standing != "unconfirmed"] or found[-1:]
    parts.sort(key=lambda part: list(NAMES).index(part.kind))
    return Handoff(session=session, parts=parts) if parts else None


def ranked(db: Database, project_id: int, branch: str, limit: int) -> list[Session]:
    """Work before talk, the person's sessions before scripted ones, this branch before others, newest first."""
    ordered: dict[str, Session] = {}
    for importance in (Importance.WORK, Importance.TALK):
        for attended in (True, False):
            newest = sessions.latest(db, project_id, importance, attended, limit)
            if newest and branch:
                # Once a branch is merged, its handoff matters more on main than main's own from months ago.
                same = sessions.latest(db, project_id, importance, attended, limit, branch)
                ordered |= {s.id: s for s in same if newest[0].active_at - s.active_at < _BRANCH_PREFERRED_FOR}
            ordered |= {session.id: session for session in newest}
    return list(ordered.values())


def sections_of(db: Database, part: Memory) -> Sections:
    found: Sections = json.loads(part.sections)
    if part.kind == "summary" and summaries.missing(found):
        # An incomplete summary must not cost the next session what a complete one had said.
        for old in memories.revisions(db, part.id):
            earlier: Sections = json.loads(old.sections)
            if not summaries.missing(earlier):
                return earlier | {name: text for name, text in found.items() if text}
    return found


def next_steps(db: Database, handoff: Handoff) -> str:
    """The newest statement of what is left to do."""
    for part in reversed(handoff.parts):
        found = sections_of(db, part)
        if text := next(filter(None, map(found.get, _NEXT)), ""):
            return text
    return ""


def ending(session: Session) -> str:
    return session.ending or "still open, or ended abruptly"
