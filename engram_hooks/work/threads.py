"""A thread as people and the model see it: its fold, with what git and later sessions add. Nothing here writes."""

import os
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from engram_hooks.protocol import record
from engram_hooks.protocol.text import DAY, one_line
from engram_hooks.store import sessions, step_lists
from engram_hooks.store.closings import State
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session
from engram_hooks.values import Value
from engram_hooks.work import fold, handoff
from engram_hooks.work.evidence import BranchFate, Evidence, Fate, Leftover
from engram_hooks.work.fold import Folded, Member
from engram_hooks.work.handoff import Handoff

CUT_OFF, PLANNED, UNDER_WAY = "interrupted", "a plan that was not started", "under way"
# How many times a thread is passed over before it gets quieter.
_FADING_TO_A_LINE, _FADING_TO_ITS_END, _TO_A_LINE, _TO_A_COUNT = 1, 3, 3, 10
_LONGEST_TITLE = 100


class NextStep(Value):
    """One step of a thread."""

    number: int  # the 2 of `#12.2`: its place in the thread's newest list
    text: str
    state: str  # open, set aside or done
    reason: str  # why it is not open


class Thread(Value):
    """One piece of work."""

    id: int  # the `#id` of its newest handoff
    title: str
    branch: str
    state: str  # open, set aside or done
    reason: str  # why it is not open, or what keeps it open besides steps
    steps: list[NextStep]
    active_at: float
    session_id: str
    scripted: bool
    running: bool  # its session's host is still running, and no API error has stopped it
    project: str = ""  # its name
    files: Sequence[str] = ()  # that its sessions edited, and that are uncommitted or stashed
    merged: str = ""  # "merged", or "merged or deleted", if that is its branch's fate and nothing is uncommitted


class Prominence(Enum):
    """The most that a briefing says of a thread."""

    IN_FULL = auto()
    IN_A_LINE = auto()
    COUNTED = auto()
    NONE = auto()  # it is not open


class Work(Value):
    thread: Thread
    folded: Folded
    handoff: Handoff  # its newest
    leftovers: list[Leftover]  # of all its sessions, newest first, whether or not a summary has covered them
    running: list[Session]
    prominence: Prominence


class Editor(Value):
    """A session that edited files, and so has passed over the threads that it did not join."""

    session: Session
    root: str
    at: float


class Judge:
    """Judges folds for one project, at one moment."""

    def __init__(self, db: Database, project_name: str, evidence: Evidence) -> None:
        self._db, self._project_name, self._evidence = db, project_name, evidence

    @cached_property
    def _editors(self) -> list[Editor]:
        return [
            Editor(session=session, root=last.root, at=last.at)
            for last in self._evidence.last_edits
            if (session := sessions.of_memory(self._db, last.memory_id))
        ]

    def work_of(self, folded: Folded) -> Work | None:
        """None if all its handoffs are gone."""
        loose = [each for member in folded.members for each in self._loose(member, folded)]
        session, branch = self._lead(folded, loose)
        found = session and handoff.load(self._db, session, [each.session for each in folded.members])
        if not (session and found):
            return None
        leftovers = [each for member in folded.members for each in self._evidence.leftovers.get(member.memory.id, ())]
        leftovers.sort(key=lambda each: (each.edit.at, each.edit.path), reverse=True)
        running = _running(self._db, folded, session)
        thread = Thread(
            id=found.parts[0].id,
            title=_title(folded, found, has_leftovers=bool(loose)),
            branch=branch,
            state=str(State.OPEN),
            reason=_what_keeps_it_open(self._db, folded, loose),
            steps=[_shown(step) for step in fold.steps_in_force(folded)],
            active_at=session.active_at,
            session_id=session.id,
            scripted=not self._is_the_persons(folded, session),
            running=bool(running),
            project=self._project_name,
            files=list(dict.fromkeys(each.edit.path for each in leftovers)),
            merged="",
        )
        prominence = self._prominence(folded, loose, session, branch)
        if prominence is not Prominence.NONE:
            thread.branch = self._evidence.name_now(branch)
        work = Work(
            thread=thread, folded=folded, handoff=found, leftovers=leftovers, running=running, prominence=prominence
        )
        self._settle_state(work, has_loose_ends=bool(loose or folded.cut_off))
        return work

    def _prominence(self, folded: Folded, loose: list[Leftover], lead: Session, branch: str) -> Prominence:
        """Steps, a plan and what git shows last. A cut-off turn, and edits that git cannot see, fade."""
        lasts = bool(fold.open_steps(folded) or folded.planner or any(each.fate is not Fate.UNSEEN for each in loose))
        if not (lasts or loose or folded.cut_off):
            return Prominence.NONE
        touched_at = max(lead.active_at, fold.reopened_at(folded))
        passers = self._passers(folded, touched_at, lead)
        if not lasts:
            return _fading(passers, roots={lead.root, *(each.edit.root for each in loose)})
        if len(passers) >= _TO_A_COUNT and touched_at < now() - self._db.config.note_days * DAY:
            return Prominence.COUNTED
        if fold.open_steps(folded) or folded.planner:
            nearby = [each for each in passers if each.session.branch == branch]
        else:  # uncommitted files stay in their work tree, whatever the branch
            nearby = [each for each in passers if each.root in {left.edit.root for left in loose}]
        if len(nearby) >= _TO_A_LINE:
            return Prominence.IN_A_LINE
        return Prominence.IN_FULL

    def _settle_state(self, work: Work, has_loose_ends: bool) -> None:
        thread = work.thread
        if work.prominence is Prominence.NONE:
            thread.state, thread.reason = _why_not_open(work.folded, has_faded=has_loose_ends)
            thread.steps = [_shown(step) for step in work.folded.steps]
        elif work.prominence is Prominence.COUNTED:
            thread.state = str(State.ASIDE)
            thread.reason = f"untouched for {self._db.config.note_days} days, and passed over {_TO_A_COUNT} times"
        elif all(each.fate is Fate.UNSEEN for each in work.leftovers):
            thread.merged = str(self._evidence.of_branch(thread.branch))
            if thread.merged != BranchFate.LIVE:
                work.prominence = Prominence.IN_A_LINE

    def _loose(self, member: Member, folded: Folded) -> list[Leftover]:
        """Its leftovers that keep the thread open: no summary has accounted for them, and nobody has closed them."""
        leftovers = self._evidence.leftovers.get(member.memory.id)
        if not leftovers:
            return []
        own = [each.at for each in step_lists.of_session(self._db, member.session.id) if each.steps is not None]
        settled_at = max([folded.summarised_at, fold.closed_at(folded.closings, member.memory.id), *own])
        return [each for each in leftovers if each.edit.at > settled_at]

    def _lead(self, folded: Folded, loose: list[Leftover]) -> tuple[Session | None, str]:
        """The session of the newest handoff, and the thread's branch.

        Mere talk does not take a thread back from a later session. Where no steps are open, a session that has
        finished its part does not lead one that has not.
        """
        moments: list[tuple[float, Session | None, str]] = []
        unfinished = [(fold.planned_at(each), each) for each in filter(None, [folded.planner])]
        if cut_off := folded.cut_off:
            has_acted = record.has_acted(cut_off.record)
            unfinished.append((fold.stopped_at(cut_off) if has_acted else cut_off.record.worked_at, cut_off))
        unfinished += [(left.edit.at, each) for each in folded.members for left in loose if _is_of(left, each)]
        steps = fold.open_steps(folded)
        if steps or not unfinished:
            unfinished += [(each.record.worked_at, each) for each in folded.members]
            for each in [step.source for step in steps[:1]] or folded.lists[-1:]:
                moments.append((each.at, sessions.find(self._db, each.session_id), each.branch))
        moments += [(at, each.session, each.session.branch) for at, each in unfinished]
        _, session, branch = max(moments, key=lambda moment: moment[0], default=(0.0, None, ""))
        return session, branch

    def _passers(self, folded: Folded, since: float, lead: Session) -> list[Editor]:
        """A script does not pass over the person's work."""
        own = fold.session_ids(folded)
        later = (each for each in self._editors if each.at > since and each.session.id not in own)
        return [each for each in later if each.session.attended or not lead.attended]

    def _is_the_persons(self, folded: Folded, lead: Session) -> bool:
        """A person's thread stays theirs when a script carries it on."""
        if lead.attended or any(each.session.attended for each in folded.members):
            return True
        authors = (sessions.find(self._db, each.session_id) for each in folded.lists)
        return any(author and author.attended for author in authors)


def _fading(passers: list[Editor], roots: set[str]) -> Prominence:
    """Only work in the same work tree passes it over, unless that work tree is gone."""
    if any(map(os.path.isdir, roots)):
        passers = [each for each in passers if each.root in roots or each.session.root in roots]
    if len(passers) >= _FADING_TO_ITS_END:
        return Prominence.NONE
    if len(passers) >= _FADING_TO_A_LINE:
        return Prominence.IN_A_LINE
    return Prominence.IN_FULL


def _is_of(leftover: Leftover, member: Member) -> bool:
    return leftover.edit.memory_id == member.memory.id


def _running(db: Database, folded: Folded, lead: Session) -> list[Session]:
    """Those that are at it now. A session that has been left for a later one is not, though its terminal is open."""
    later = {each.session.id: each.session for each in folded.members if each.session.active_at >= lead.active_at}
    return [session for session in (later | {lead.id: lead}).values() if handoff.is_running(db, session)]


def _shown(step: fold.Step) -> NextStep:
    return NextStep(number=step.number, text=step.text, state=str(step.state), reason=step.reason)


def _what_keeps_it_open(db: Database, folded: Folded, loose: list[Leftover]) -> str:
    if folded.cut_off and handoff.is_running(db, folded.cut_off.session):
        return UNDER_WAY
    if folded.planner and folded.cut_off in (None, folded.planner):
        return PLANNED
    if folded.cut_off:
        return CUT_OFF
    return next((str(fate) for fate in Fate if any(each.fate is fate for each in loose)), "")


def _why_not_open(folded: Folded, has_faded: bool) -> tuple[str, str]:
    if has_faded:
        return str(State.DONE), f"passed over {_FADING_TO_ITS_END} times"
    whole = [each for each in folded.closings if not each.step]
    if whole and whole[-1].state != State.OPEN and whole[-1].at >= folded.summarised_at:
        return str(whole[-1].state), whole[-1].reason
    return str(State.DONE), ""


def _title(folded: Folded, found: Handoff, has_leftovers: bool) -> str:
    """It names what is unfinished, which is not always what the newest handoff's own title names."""
    if goals := dict.fromkeys(step.source.goal for step in fold.open_steps(folded)):
        return "; ".join(goals)
    if found.record_memory in found.parts:  # else a summary covers the record
        own_first = sorted(folded.members, key=lambda each: each.session.id != found.session.id)
        if named := next((each for each in own_first if each.record.title or each.record.first), None):
            is_later_work = named.record.piece and (folded.cut_off or folded.planner or has_leftovers)
            return one_line(named.record.piece, _LONGEST_TITLE) if is_later_work else named.memory.title
    return handoff.title(found)


def open_steps(thread: Thread) -> list[NextStep]:
    return [step for step in thread.steps if step.state == State.OPEN]
