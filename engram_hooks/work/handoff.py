"""What a session leaves for the next, and which session's matters most."""

import json

from engram_hooks import hosts
from engram_hooks.events import Ending
from engram_hooks.project import processes
from engram_hooks.protocol import lists, record, record_text
from engram_hooks.protocol.record import Record
from engram_hooks.protocol.sections import Sections
from engram_hooks.protocol.text import DAY
from engram_hooks.store import carried, memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Compaction, Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Value

_BRANCH_PREFERRED_FOR = 30 * DAY
_ENDINGS: dict[str, str] = {Ending.NONE: "ended abruptly or still open", Ending.CLOSED: "session closed"}
_ORDER = ("summary", "compaction", "automatic")


class Handoff(Value):
    session: Session
    parts: list[Memory]  # in this order: its last summary, a later compaction, and its record unless that is summarised
    record: Record  # empty if there is none
    record_memory: Memory | None


def load(db: Database, session: Session) -> Handoff | None:
    found = memories.handoff_parts(db, session.id)
    stored = next((part for part in found if part.kind == "automatic"), None)
    # An unconfirmed compaction may be a subagent's, so it counts only when there is nothing else.
    parts = [part for part in found if part.standing in (None, Compaction.CURRENT)]
    parts = parts or [part for part in found if part.standing == Compaction.UNCONFIRMED][-1:]
    if stored and not parts:  # the summary that covered it has been deleted
        parts = [stored]
    if not parts:
        return None
    parts.sort(key=lambda part: _ORDER.index(part.kind))
    loaded = record.load(stored.sections) if stored else Record()
    return Handoff(session=session, parts=parts, record=loaded, record_memory=stored)


def every_part(db: Database, session: Session) -> list[Memory]:
    """In the order of `Handoff.parts`, but with those that something newer has covered."""
    found = [each for each in memories.saved_by(db, session.id) if each.kind in _ORDER and not each.deleted_at]
    return sorted(found, key=lambda part: (_ORDER.index(part.kind), part.updated_at))


def title(handoff: Handoff) -> str:
    """The summary's goal, or else the record's title. A summariser's first line is seldom a good one."""
    first = handoff.parts[0]
    if first.kind == "compaction" and handoff.record_memory and (handoff.record.title or handoff.record.first):
        return handoff.record_memory.title
    return first.title


def is_overtaken(handoff: Handoff, part: Memory) -> bool:
    """Whether files were changed or committed after this summary or compaction summary was written."""
    found = handoff.record
    if part.kind == "automatic" or handoff.record_memory not in handoff.parts:
        return False
    return found.worked_at > part.updated_at or (part.kind == "summary" and bool(found.files or found.commits))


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
    """With those that carry over to a summary."""
    return carried.whole(db, part) if part.kind == "summary" else dict(json.loads(part.sections))


def tasks(db: Database, handoff: Handoff) -> list[str]:
    """From its task list, or else its compaction summary. Both lapse when the session finishes a later turn."""
    if listed := record_text.tasks(handoff.record):
        return listed if handoff.record_memory in handoff.parts else []
    for part in handoff.parts:
        if part.kind == "compaction" and part.updated_at > record.last_finished_at(handoff.record):
            found = sections_of(db, part)
            # The summariser's "next step" is one of its pending tasks, in other words and with quotations.
            return lists.steps(found.get("Pending Tasks", "")) or lists.steps(found.get("Next Steps", ""))[:1]
    return []


def is_running(db: Database, session: Session) -> bool:
    """Not if an API error has stopped it. Out of quota, people leave that terminal open and carry on elsewhere."""
    return processes.is_alive(session) and not json.loads(memories.record_fields(db, session.id)).get("error")


def ending(session: Session) -> str:
    return _ENDINGS.get(session.ending, session.ending)


def host(session: Session) -> str:
    """The name of the host that it came from. Empty if that is not known."""
    if session.ending in (Ending.BY_HAND, Ending.IMPORTED):
        return hosts.UNKNOWN
    return session.host


def host_title(session: Session) -> str:
    return hosts.TITLES.get(host(session), "")
