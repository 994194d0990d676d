"""What a session leaves for the next: its last summary, a later compaction summary, and its record."""

import json
from typing import NamedTuple

from engram_hooks import hosts
from engram_hooks.hosts.events import Ending
from engram_hooks.journal.record import Record
from engram_hooks.project import resolver
from engram_hooks.store import memories, step_lists, turns
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Compaction, Memory
from engram_hooks.store.sessions import Session
from engram_hooks.text.sections import Sections

_ENDINGS: dict[str, str] = {Ending.NONE: "ended abruptly or still open", Ending.CLOSED: "session closed"}
_ORDER = ("summary", "compaction", "automatic")


class Handoff(NamedTuple):
    session: Session
    parts: list[Memory]  # in this order: its last summary, a later compaction, and its record unless that is summarised
    record: Record | None
    summarised_at: float  # 0 if it has no summary that says what is left


def load(db: Database, session: Session) -> Handoff | None:
    found, summarised_at = memories.handoff_parts(db, session.id), step_lists.summarised_at(db, session.id)
    record = next((Record(db, part) for part in found if part.kind == "automatic"), None)
    parts = [part for part in found if part.kind != "automatic" and part.standing in (None, Compaction.CURRENT)]
    if record and (not parts or record.has_gone_on(summarised_at)):
        parts.append(record.memory)
    # An unconfirmed compaction may be a subagent's, so it counts only when there is nothing else.
    parts = parts or [part for part in found if part.standing == Compaction.UNCONFIRMED][-1:]
    if not parts:
        return None
    parts.sort(key=lambda part: _ORDER.index(part.kind))
    return Handoff(session=session, parts=parts, record=record, summarised_at=summarised_at)


def every_part(db: Database, session: Session) -> list[Memory]:
    """In the order of `Handoff.parts`, but with those that something newer has covered."""
    found = [each for each in memories.saved_by(db, session.id) if each.kind in _ORDER and not each.deleted_at]
    return sorted(found, key=lambda part: (_ORDER.index(part.kind), part.updated_at))


def title(handoff: Handoff) -> str:
    """The summary's goal, or else the record's title. A summariser's first line is seldom a good one."""
    first = handoff.parts[0]
    if first.kind == "compaction" and handoff.record and handoff.record.first_request():
        return handoff.record.memory.title
    return first.title


def sections_of(db: Database, part: Memory) -> Sections:
    """With those that carry over to a summary."""
    return step_lists.all_sections(db, part) if part.kind == "summary" else dict(json.loads(part.sections))


def is_running(db: Database, session: Session) -> bool:
    """Not if an API error has stopped it. Out of quota, people leave that terminal open and carry on elsewhere."""
    if not resolver.is_alive(session):
        return False
    return not any(turn.error for turn in turns.latest(db, memories.record_id(db, session.id), 1))


def ending(session: Session) -> str:
    return _ENDINGS.get(session.ending, session.ending)


def host(session: Session) -> str:
    """The name of the host that it came from. Empty if that is not known."""
    if session.ending in (Ending.BY_HAND, Ending.IMPORTED):
        return hosts.UNKNOWN
    return session.host


def host_title(session: Session) -> str:
    return hosts.TITLES.get(host(session), "")
