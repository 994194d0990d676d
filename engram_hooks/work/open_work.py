"""A project's open work: what is open, set aside or closed, and in what order. Nothing here writes or guesses.

The briefing, `next` and the view all ask here. There are two kinds of work, and nothing joins them.

A **list** is a summary with steps. It is open until a later summary continues it, or it or all its steps are closed.

A **session** has no summary for its latest work, and is named by its record. It is open while git shows its edits as
uncommitted or stashed, or while it stands cut off in mid-turn or on a plan that has no edit after it.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from engram_hooks.journal.record import Record
from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.store import closings, memories, sessions, step_lists
from engram_hooks.store.closings import Closing, ClosingState
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.text.strings import DAY
from engram_hooks.work import continuing, handoff
from engram_hooks.work.git_state import EditState, GitState, PendingEdit

CUT_OFF, PLANNED, UNDER_WAY = "interrupted", "a plan with no edit after it", "under way"

_EDITORS_TO_SET_ASIDE = 3  # later sessions that edit files, for a session that git does not keep open
_SESSIONS_TO_SET_ASIDE = 10  # later working sessions, for any work that is also untouched for `note_days`
_KEPT_OPEN_BY_GIT = (EditState.UNCOMMITTED, EditState.STASHED, EditState.UNKNOWN)

_ENOUGH_FOR_A_BRIEFING = 12  # lists that are not merged
_MOST_FOR_A_BRIEFING = 60
# Of the latest sessions that left off. The first few are looked at, and the rest are counted as set aside.
_SESSIONS_FOR_A_BRIEFING, _SESSIONS_COUNTED = 15, 100


class State(StrEnum):
    """Of a thread or a step. The values are shown."""

    OPEN = "open"
    ASIDE = "set aside"  # not briefed, though nobody has said that it is finished
    DONE = "done"


class NextStep(NamedTuple):
    """One step of a thread."""

    number: int  # the 2 of `#12.2`: its place in that summary's list
    text: str
    state: str  # open, set aside or done
    reason: str  # why it is not open


class Thread(NamedTuple):
    """One piece of work: a summary with steps, or a session that left something unfinished and no summary of it."""

    id: int  # the `#id` of the summary, or of the session's record
    title: str
    branch: str
    state: str  # open, set aside or done
    reason: str  # why it is not open, or what keeps a session open
    steps: list[NextStep]
    active_at: float
    session_id: str
    scripted: bool
    running: bool  # its session's host is still running, and no API error has stopped it
    project: str = ""  # its name
    files: Sequence[str] = ()  # that its sessions edited, and that are uncommitted or stashed
    merged: str = ""  # "merged", or "merged or deleted", if that is its branch's state and nothing is uncommitted

    def open_steps(self) -> list[NextStep]:
        return [step for step in self.steps if step.state == State.OPEN]

    def numbered_steps(self) -> list[str]:
        """The open ones, as "12.2 Migrate the buckets table"."""
        return [f"{self.id}.{step.number} {step.text}" for step in self.open_steps()]


class Work(NamedTuple):
    thread: Thread
    memory: Memory  # the summary or the record
    session: Session
    pending_edits: list[PendingEdit]  # newest first

    @property
    def is_list(self) -> bool:
        return self.memory.kind == "summary"

    @property
    def is_open(self) -> bool:
        return self.thread.state == State.OPEN


class _States:
    """For one project, at one moment."""

    def __init__(self, db: Database, project: Project, git_state: GitState) -> None:
        self._db, self._project, self._git_state = db, project, git_state

    @cached_property
    def stale_before(self) -> float:
        """Work that was last touched before this time is set aside. Time alone ages nothing."""
        latest = sessions.latest(self._db, self._project.id, Importance.WORK, True, _SESSIONS_TO_SET_ASIDE)
        if len(latest) < _SESSIONS_TO_SET_ASIDE:
            return 0
        return min(latest[-1].active_at, now() - self._db.config.note_days * DAY)

    def of(self, memory: Memory) -> Work | None:
        """For a summary or a record. None if its session is lost."""
        session = sessions.find(self._db, memory.session_id or "")
        if session is None:
            return None
        pending_edits = sorted(
            self._pending_edits.get(memory.id, ()), key=lambda each: (each.edit.at, each.edit.path), reverse=True
        )
        thread = Thread(
            id=memory.id,
            title=memory.title,
            branch=session.branch,
            state=str(State.OPEN),
            reason="",
            steps=[],
            active_at=session.active_at,
            session_id=session.id,
            scripted=not session.attended,
            running=handoff.is_running(self._db, session),
            project=self._project.name,
            files=list(dict.fromkeys(each.edit.path for each in pending_edits)),
        )
        work = Work(thread=thread, memory=memory, session=session, pending_edits=pending_edits)
        closed = closings.latest(self._db, memory.id)
        if memory.kind == "summary":
            thread = self._as_a_list(thread, closed)
        else:
            thread = self._as_a_session(work, closed.get(""))
        touched_at = max([thread.active_at, *(each.at for each in closed.values())])
        if thread.state == State.OPEN and touched_at < self.stale_before:
            reason = f"untouched for {self._db.config.note_days} days and {_SESSIONS_TO_SET_ASIDE} sessions"
            thread = thread._replace(state=str(State.ASIDE), reason=reason)
        if thread.state == State.OPEN:
            thread = thread._replace(branch=self._git_state.name_now(thread.branch))
            if not any(each.edit_state in _KEPT_OPEN_BY_GIT for each in pending_edits):
                thread = thread._replace(merged=str(self._git_state.of_branch(thread.branch)))
        return work._replace(thread=thread)

    def _as_a_list(self, thread: Thread, closed: dict[str, Closing]) -> Thread:
        whole = closed.get("")
        if listed := step_lists.of_summary(self._db, thread.id):
            is_replaced = whole is not None and whole.state == ClosingState.CONTINUED
            steps = [
                _step(number, text, closed.get(text), is_replaced) for number, text in (listed.steps or {}).items()
            ]
            thread = thread._replace(branch=listed.branch, active_at=min(listed.at, thread.active_at), steps=steps)
        if whole and whole.state != ClosingState.REOPENED:
            return thread._replace(state=str(State.DONE), reason=_why_closed(whole))
        if all(step.state != State.OPEN for step in thread.steps):
            return thread._replace(state=str(State.DONE))
        return thread

    def _as_a_session(self, work: Work, closing: Closing | None) -> Thread:
        found = Record(self._db, work.memory)
        summarised_at = step_lists.summarised_at(self._db, work.session.id)
        edit_state = next(
            (
                edit_state
                for edit_state in EditState
                if any(each.edit_state is edit_state for each in work.pending_edits)
            ),
            None,
        )
        left_off = self._how_it_left_off(work, found, summarised_at, _closed_at(closing))
        if not (left_off or edit_state):
            return work.thread._replace(state=str(State.DONE), reason=_why_closed(closing))
        thread = work.thread._replace(
            reason=left_off or str(edit_state), title=found.title_of_the_latest_work(summarised_at)
        )
        is_reopened = closing is not None and closing.state == ClosingState.REOPENED
        touched_at = max(work.session.active_at, closing.at if closing else 0)
        if edit_state is EditState.OUTDATED_STASH and not (left_off or is_reopened):
            return thread._replace(state=str(State.ASIDE))
        if (
            edit_state not in _KEPT_OPEN_BY_GIT
            and self._editors_after(work.session, touched_at) >= _EDITORS_TO_SET_ASIDE
        ):
            reason = f"{thread.reason}, and {_EDITORS_TO_SET_ASIDE} later sessions have edited files"
            return thread._replace(state=str(State.ASIDE), reason=reason)
        return thread

    def _how_it_left_off(self, work: Work, found: Record, summarised_at: float, closed_at: float) -> str:
        """Empty if it ended on an answer, with no plan waiting, or if that has been dealt with since."""
        # What a session does after it was closed or taken over opens it again, and that takes a new request.
        if not work.session.left_off or max(closed_at, work.session.taken_over_at) > found.last_turn.at:
            return ""
        is_cut_off = found.was_cut_off(summarised_at)
        if is_cut_off and work.thread.running:
            return UNDER_WAY
        if found.has_unstarted_plan(max(summarised_at, closed_at)):
            return PLANNED
        return CUT_OFF if is_cut_off else ""

    @cached_property
    def _editors(self) -> list[tuple[Session, float]]:
        """The latest sessions that edited files, each with the time of its last edit."""
        found = ((sessions.of_memory(self._db, last.memory_id), last.at) for last in self._git_state.last_edits)
        return [(session, at) for session, at in found if session]

    def _editors_after(self, session: Session, moment: float) -> int:
        """A script's edits do not count against the person's work."""
        later = (other for other, at in self._editors if at > moment and other.id != session.id)
        return sum(other.attended or not session.attended for other in later)

    @cached_property
    def _pending_edits(self) -> dict[int, list[PendingEdit]]:
        """By the id of their work: the record, until a summary covers them or someone closes it."""
        found: dict[int, list[PendingEdit]] = {}
        for stored in memories.with_ids(self._db, list(self._git_state.pending_edits)).values():
            covers = self._what_covers(stored)
            for pending in self._git_state.pending_edits[stored.id]:
                owner = next((id for at, id in covers if pending.edit.at <= at), stored.id)
                if owner:
                    found.setdefault(owner, []).append(pending)
        return found

    def _what_covers(self, stored: Memory) -> list[tuple[float, int | None]]:
        """Oldest first: each time up to which the session's edits are accounted for, with the summary that has them."""
        lists = step_lists.of_session(self._db, stored.session_id or "")
        covers: list[tuple[float, int | None]] = [(each.at, each.memory_id) for each in lists if each.steps is not None]
        closing = closings.latest(self._db, stored.id).get("")
        if closing and _closed_at(closing):
            covers.append((closing.at, closing.cause_id))
        covers.sort(key=lambda cover: cover[0])
        newest = continuing.NewestContinuation(self._db)
        return [(at, id and newest.of(id)) for at, id in covers]

    def records_with_pending_edits(self) -> list[int]:
        return [id for id in self._git_state.pending_edits if id in self._pending_edits]


def _step(number: int, text: str, closing: Closing | None, is_replaced: bool) -> NextStep:
    if closing and closing.state == ClosingState.CLOSED:
        return NextStep(number=number, text=text, state=str(State.DONE), reason=closing.reason)
    if is_replaced:
        return NextStep(number=number, text=text, state=str(State.ASIDE), reason="replaced")
    return NextStep(number=number, text=text, state=str(State.OPEN), reason="")


def _closed_at(closing: Closing | None) -> float:
    """0 if the work was never closed or continued, or has been opened again."""
    return closing.at if closing and closing.state != ClosingState.REOPENED else 0.0


def _why_closed(closing: Closing | None) -> str:
    if closing is None:
        return ""
    if closing.state == ClosingState.CONTINUED:
        return f"continued by #{closing.cause_id}"
    return closing.reason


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
        self.git_state = GitState(db, project, checkout)
        self._states = _States(db, project, self.git_state)
        self._by_id: dict[int, Work | None] = {}

    def at(self, id: int) -> Work | None:
        """The live summary or record with this id, whatever its state."""
        if id not in self._by_id:
            self._by_id[id] = self._states.of(memories.get(self._db, id))
        return self._by_id[id]

    def every(self) -> list[Work]:
        """What is open, and then what is set aside."""
        lists = (self.at(each.memory_id) for each in step_lists.every_open(self._db, self.project.id))
        return self._in_order([*lists, *self._sessions(sessions.unfinished_records(self._db, self.project.id))])

    def in_view(self) -> InView:
        """As `every`, without looking at work that no briefing has room for."""
        db, project_id, stale_before = self._db, self.project.id, self._states.stale_before
        looked_at, wanted = [], _ENOUGH_FOR_A_BRIEFING
        for each in step_lists.foremost_open(db, project_id, self.branch, stale_before, _MOST_FOR_A_BRIEFING):
            looked_at.append(work := self.at(each.memory_id))
            if work and not work.thread.merged:
                wanted -= 1
            if not wanted:
                break
        left_off = sessions.unfinished_records(db, project_id, _SESSIONS_COUNTED)
        ordered = self._in_order([*looked_at, *self._sessions(left_off[:_SESSIONS_FOR_A_BRIEFING])])
        first, fresh = [work for work in ordered if work.is_open], step_lists.count_open(db, project_id, stale_before)
        older = set(left_off[_SESSIONS_FOR_A_BRIEFING:]) - {work.thread.id for work in ordered}
        set_aside = step_lists.count_open(db, project_id) - fresh + len(ordered) - len(first) + len(older)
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
        ids = [*left_off, *self._states.records_with_pending_edits()]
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
        set_back = not work.is_open, bool(thread.merged), self.is_running_elsewhere(work), thread.scripted
        is_talk = work.session.importance is not Importance.WORK
        if is_talk and not work.is_list:  # a crash that had only read is what the person comes back to, at first
            is_talk = self._last_worked_at > thread.active_at
        return *set_back, is_talk, thread.branch != self.branch, -thread.active_at, work.is_list, -thread.id
