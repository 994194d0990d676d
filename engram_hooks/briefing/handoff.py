"""What a session leaves for the next, and which session's matters most."""

import json
from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.briefing.entries import NAMES
from engram_hooks.events import Ending
from engram_hooks.project import processes
from engram_hooks.protocol import record, record_text, summaries
from engram_hooks.protocol.record import Record
from engram_hooks.protocol.sections import Sections
from engram_hooks.protocol.text import DAY
from engram_hooks.store import memories, sessions, threads
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.store.threads import StoredThread
from engram_hooks.values import Value

_BRANCH_PREFERRED_FOR = 30 * DAY
_MOST_OTHERS = 3
_NEXT = ("Next Steps", "Pending Tasks")


class Handoff(Value):
    session: Session
    parts: list[Memory]  # oldest first: summary, compaction, automatic record. A summarised record is left out
    record: Record  # empty if there is none
    record_memory: Memory | None
    others: Sequence["Handoff"] = ()  # of the latest few other sessions on its thread, work tree and branch


def load(db: Database, session: Session) -> Handoff | None:
    found = _as_stored(db, session)
    if found is None:
        return None
    others = filter(None, (sessions.find(db, id) for id in threads.other_sessions(db, session, _MOST_OTHERS)))
    found.others = [theirs for other in others if (theirs := _as_stored(db, other))]
    if found.others:
        from engram_hooks.briefing import later_checks

        for other in found.others:
            for check in other.record.checks:
                check.is_stale |= not sessions.have_the_same_head(session, other.session)
        later_checks.bring_up_to_date(found.record, [other.record for other in found.others], summarised_at(found))
    return found


def summarised_at(handoff: Handoff) -> float:
    """When any session on the thread last saved a summary."""
    parts = (part for each in (handoff, *handoff.others) for part in each.parts)
    return max((part.updated_at for part in parts if part.kind == "summary"), default=0)


def _as_stored(db: Database, session: Session) -> Handoff | None:
    found = memories.handoff_parts(db, session.id)
    stored = next((part for part in found if part.kind == "automatic"), None)
    # An unconfirmed compaction may be a subagent's, so it counts only when there is nothing else.
    parts = [part for part in found if part.standing in (None, Standing.CURRENT)]
    parts = parts or [part for part in found if part.standing == Standing.UNCONFIRMED][-1:]
    if not parts:
        return None
    parts.sort(key=lambda part: list(NAMES).index(part.kind))
    loaded = record.load(json.loads(stored.sections)) if stored else Record()
    return Handoff(session=session, parts=parts, record=loaded, record_memory=stored)


def every_part(db: Database, session: Session) -> list[Memory]:
    """In the order of `Handoff.parts`, but with those that something newer has covered."""
    found = [each for each in memories.saved_by(db, session.id) if each.kind in NAMES and not each.deleted_at]
    return sorted(found, key=lambda part: (list(NAMES).index(part.kind), part.updated_at))


def of_thread(db: Database, thread: StoredThread) -> Handoff | None:
    session = sessions.find(db, memories.get(db, thread.memory_id, deleted=True).session_id or "")
    return load(db, session) if session else None


def title(handoff: Handoff) -> str:
    """The summary's goal, or else the record's title. A summariser's first line is seldom a good one."""
    first = handoff.parts[0]
    if first.kind == "compaction" and handoff.record_memory and (handoff.record.title or handoff.record.first):
        return handoff.record_memory.title
    return first.title


def goal_when_listed(db: Database, step: StoredStep, summary: Memory) -> str:
    """The goal of the earlier revision of this summary that last listed the step. Empty if none did."""
    if step.memory_id != summary.id or step.changed_at >= summary.updated_at:
        return ""
    return next((old.title for old in memories.revisions(db, summary.id) if old.updated_at <= step.changed_at), "")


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
        if part.kind == "automatic":
            text = "\n".join(f"- {task}" for task in record_text.tasks(handoff.record))
        else:
            text = next(filter(None, map(sections_of(db, part).get, _NEXT)), "")
        if text:
            return text
    return ""


def is_running(session: Session) -> bool:
    """Not if an API error has stopped it. Out of quota, people leave that terminal open and carry on elsewhere."""
    return processes.is_alive(session) and not record.load(json.loads(session.record)).error


def ending(session: Session) -> str:
    return session.ending or "still open, or ended abruptly"


def host(session: Session) -> str:
    """The name of the host that it came from. Empty if that is not known."""
    if session.ending in (Ending.BY_HAND, Ending.IMPORTED):
        return hosts.UNKNOWN
    return session.host


def host_title(session: Session) -> str:
    return hosts.TITLES.get(host(session), "")
