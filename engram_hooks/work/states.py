"""Whether one summary or one session is open, set aside or closed. Nothing here writes, and nothing is guessed."""

from functools import cached_property

from engram_hooks.journal.record import Record
from engram_hooks.protocol.text import DAY
from engram_hooks.store import closings, memories, sessions, step_lists
from engram_hooks.store.closings import Change, Closing
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.work import continuing, handoff
from engram_hooks.work.evidence import Evidence, Fate, Leftover
from engram_hooks.work.threads import CUT_OFF, PLANNED, UNDER_WAY, NextStep, State, Thread, Work

_EDITORS_TO_SET_ASIDE = 3  # later sessions that edit files, for a session that git does not keep open
_SESSIONS_TO_SET_ASIDE = 10  # later working sessions, for any work that is also untouched for `note_days`
_KEPT_OPEN_BY_GIT = (Fate.UNCOMMITTED, Fate.STASHED, Fate.UNKNOWN)


class States:
    """For one project, at one moment."""

    def __init__(self, db: Database, project: Project, evidence: Evidence) -> None:
        self._db, self._project, self._evidence = db, project, evidence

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
        leftovers = sorted(
            self._leftovers.get(memory.id, ()), key=lambda each: (each.edit.at, each.edit.path), reverse=True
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
            files=list(dict.fromkeys(each.edit.path for each in leftovers)),
        )
        work = Work(thread=thread, memory=memory, session=session, leftovers=leftovers)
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
            thread = thread._replace(branch=self._evidence.name_now(thread.branch))
            if not any(each.fate in _KEPT_OPEN_BY_GIT for each in leftovers):
                thread = thread._replace(merged=str(self._evidence.of_branch(thread.branch)))
        return work._replace(thread=thread)

    def _as_a_list(self, thread: Thread, closed: dict[str, Closing]) -> Thread:
        whole = closed.get("")
        if listed := step_lists.of_summary(self._db, thread.id):
            is_replaced = whole is not None and whole.state == Change.CONTINUED
            steps = [
                _step(number, text, closed.get(text), is_replaced) for number, text in (listed.steps or {}).items()
            ]
            thread = thread._replace(branch=listed.branch, active_at=min(listed.at, thread.active_at), steps=steps)
        if whole and whole.state != Change.REOPENED:
            return thread._replace(state=str(State.DONE), reason=_why_closed(whole))
        if all(step.state != State.OPEN for step in thread.steps):
            return thread._replace(state=str(State.DONE))
        return thread

    def _as_a_session(self, work: Work, closing: Closing | None) -> Thread:
        found = Record(self._db, work.memory)
        summarised_at = step_lists.summarised_at(self._db, work.session.id)
        fate = next((fate for fate in Fate if any(each.fate is fate for each in work.leftovers)), None)
        left_off = self._how_it_left_off(work, found, summarised_at, _closed_at(closing))
        if not (left_off or fate):
            return work.thread._replace(state=str(State.DONE), reason=_why_closed(closing))
        thread = work.thread._replace(reason=left_off or str(fate), title=found.title_of_the_latest_work(summarised_at))
        is_reopened = closing is not None and closing.state == Change.REOPENED
        touched_at = max(work.session.active_at, closing.at if closing else 0)
        if fate is Fate.OUTDATED_STASH and not (left_off or is_reopened):
            return thread._replace(state=str(State.ASIDE))
        if fate not in _KEPT_OPEN_BY_GIT and self._editors_after(work.session, touched_at) >= _EDITORS_TO_SET_ASIDE:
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
        found = ((sessions.of_memory(self._db, last.memory_id), last.at) for last in self._evidence.last_edits)
        return [(session, at) for session, at in found if session]

    def _editors_after(self, session: Session, moment: float) -> int:
        """A script's edits do not count against the person's work."""
        later = (other for other, at in self._editors if at > moment and other.id != session.id)
        return sum(other.attended or not session.attended for other in later)

    @cached_property
    def _leftovers(self) -> dict[int, list[Leftover]]:
        """By the id of their work: the record, until a summary covers them or someone closes it."""
        found: dict[int, list[Leftover]] = {}
        for stored in memories.with_ids(self._db, list(self._evidence.leftovers)).values():
            covers = self._what_covers(stored)
            for leftover in self._evidence.leftovers[stored.id]:
                owner = next((id for at, id in covers if leftover.edit.at <= at), stored.id)
                if owner:
                    found.setdefault(owner, []).append(leftover)
        return found

    def _what_covers(self, stored: Memory) -> list[tuple[float, int | None]]:
        """Oldest first: each time up to which the session's edits are accounted for, with the summary that has them."""
        lists = step_lists.of_session(self._db, stored.session_id or "")
        covers: list[tuple[float, int | None]] = [(each.at, each.memory_id) for each in lists if each.steps is not None]
        closing = closings.latest(self._db, stored.id).get("")
        if closing and _closed_at(closing):
            covers.append((closing.at, closing.cause_id))
        covers.sort(key=lambda cover: cover[0])
        newest = continuing.Newest(self._db)
        return [(at, id and newest.of(id)) for at, id in covers]

    def records_with_leftovers(self) -> list[int]:
        return [id for id in self._evidence.leftovers if id in self._leftovers]


def _step(number: int, text: str, closing: Closing | None, is_replaced: bool) -> NextStep:
    if closing and closing.state == Change.CLOSED:
        return NextStep(number=number, text=text, state=str(State.DONE), reason=closing.reason)
    if is_replaced:
        return NextStep(number=number, text=text, state=str(State.ASIDE), reason="replaced")
    return NextStep(number=number, text=text, state=str(State.OPEN), reason="")


def _closed_at(closing: Closing | None) -> float:
    """0 if the work was never closed or continued, or has been opened again."""
    return closing.at if closing and closing.state != Change.REOPENED else 0.0


def _why_closed(closing: Closing | None) -> str:
    if closing is None:
        return ""
    if closing.state == Change.CONTINUED:
        return f"continued by #{closing.cause_id}"
    return closing.reason
