"""A project's open work, in order. The briefing, `next` and the view all ask here."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import DAY
from engram_hooks.store import closings, memories, open_lists, sessions, step_lists
from engram_hooks.store.database import Database, now
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.work.evidence import Evidence
from engram_hooks.work.states import States
from engram_hooks.work.threads import State, Work, is_list, is_open

_ENOUGH_FOR_A_BRIEFING = 12  # lists that are not merged
_MOST_FOR_A_BRIEFING = 60
# Of the latest sessions that left off. The first few are looked at, and the rest are counted as set aside.
_SESSIONS_FOR_A_BRIEFING, _SESSIONS_COUNTED = 15, 100


class InView(NamedTuple):
    first: list[Work]  # of the open work
    more: int  # that is open too
    set_aside: int


class OpenWork:
    """As it stands now, seen from one work tree."""

    def __init__(self, db: Database, project: Project, checkout: Checkout, reader: str = "") -> None:
        """`reader` is the id of the session that asks, whose own work is not running elsewhere."""
        self._db, self.project, self.reader = db, project, sessions.find(db, reader)
        self.branch = git.branch(checkout)
        self.evidence = Evidence(db, project, checkout)
        self._states = States(db, project, self.evidence)
        self._by_id: dict[int, Work | None] = {}

    def at(self, id: int) -> Work | None:
        """The live summary or record with this id, whatever its state."""
        if id not in self._by_id:
            self._by_id[id] = self._states.of(memories.get(self._db, id))
        return self._by_id[id]

    def every(self) -> list[Work]:
        """What is open, and then what is set aside."""
        lists = (self.at(each.memory_id) for each in open_lists.every(self._db, self.project.id))
        return self._in_order([*lists, *self._sessions(sessions.unfinished_records(self._db, self.project.id))])

    def in_view(self) -> InView:
        """As `every`, without looking at work that no briefing has room for."""
        db, project_id, stale_before = self._db, self.project.id, self._states.stale_before
        looked_at, wanted = [], _ENOUGH_FOR_A_BRIEFING
        for each in open_lists.foremost(db, project_id, self.branch, stale_before, _MOST_FOR_A_BRIEFING):
            looked_at.append(work := self.at(each.memory_id))
            if work and not work.thread.merged:
                wanted -= 1
            if not wanted:
                break
        left_off = sessions.unfinished_records(db, project_id, _SESSIONS_COUNTED)
        ordered = self._in_order([*looked_at, *self._sessions(left_off[:_SESSIONS_FOR_A_BRIEFING])])
        first, fresh = list(filter(is_open, ordered)), open_lists.count(db, project_id, stale_before)
        older = set(left_off[_SESSIONS_FOR_A_BRIEFING:]) - {work.thread.id for work in ordered}
        set_aside = open_lists.count(db, project_id) - fresh + len(ordered) - len(first) + len(older)
        return InView(first=first, more=fresh - len(looked_at), set_aside=set_aside)

    def replaced(self) -> list[Work]:
        """The lists that were continued in the last `note_days`, newest first, each with the steps that it lost."""
        found = []
        for listed in step_lists.replaced_in(self._db, self.project.id, now() - self._db.config.note_days * DAY):
            later = closings.continuations_of(self._db, listed.memory_id)
            lists = filter(None, (step_lists.of_summary(self._db, each.cause_id or 0) for each in later))
            repeated = {text for each in lists for text in (each.steps or {}).values()}
            if later and (work := self._states.of(memories.get(self._db, listed.memory_id))):
                lost = [step for step in work.thread.steps if step.state == State.ASIDE and step.text not in repeated]
                found.append(work._replace(thread=work.thread._replace(steps=lost)))
        return [work for work in reversed(found) if work.thread.steps]

    def of_session(self, session_id: str) -> Work | None:
        """Its record if that is open or set aside, or else its last summary, or else its record."""
        stored = memories.record_of(self._db, session_id)
        own = self.at(stored.id) if stored else None
        last = step_lists.last_of_session(self._db, session_id)
        if last and (own is None or own.thread.state == State.DONE):
            return self.at(last.memory_id)
        return own

    def is_running_elsewhere(self, work: Work) -> bool:
        return work.thread.running and self.is_elsewhere(work.session)

    def is_elsewhere(self, session: Session) -> bool:
        """After `/clear`, the reader's own process has had another session."""
        return self.reader is None or (session.id != self.reader.id and session.process != self.reader.process)

    def _sessions(self, left_off: list[int]) -> list[Work | None]:
        """Those that may be open with no summary."""
        ids = [*left_off, *self._states.records_with_leftovers()]
        return [self.at(id) for id in dict.fromkeys(ids)]

    def _in_order(self, found: Iterable[Work | None]) -> list[Work]:
        return sorted((work for work in found if work and work.thread.state != State.DONE), key=self._rank)

    @cached_property
    def _last_worked_at(self) -> float:
        latest = sessions.latest(self._db, self.project.id, Importance.WORK, attended=True, limit=1)
        return max((session.active_at for session in latest), default=0)

    def _rank(self, work: Work) -> tuple[object, ...]:
        """Lower comes first."""
        thread = work.thread
        set_back = not is_open(work), bool(thread.merged), self.is_running_elsewhere(work), thread.scripted
        is_talk = work.session.importance is not Importance.WORK
        if is_talk and not is_list(work):  # a crash that had only read is what the person comes back to, at first
            is_talk = self._last_worked_at > thread.active_at
        return *set_back, is_talk, thread.branch != self.branch, -thread.active_at, is_list(work), -thread.id
