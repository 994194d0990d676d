"""Turning handoffs into threads. Stored, imported and backfilled handoffs all come this way, in order of time."""

import time
from collections.abc import Sequence

from engram_hooks.briefing import handoff, loose_ends, step_rules
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.project.changes import Asker
from engram_hooks.protocol import likeness, lists, record, record_text
from engram_hooks.protocol.text import DAY, one_line
from engram_hooks.store import memories, next_steps, sessions, threads, untracked
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, Standing
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.sessions import Importance
from engram_hooks.store.threads import State, StoredThread
from engram_hooks.values import Value

_MOST_NEIGHBOURS = 40  # the open threads whose steps a handoff is compared with
_MOST_JOINED = 8
_LONGEST_STEP = 600
_PROBABLY_DONE = "its steps are probably done, or have moved"


class Report(Value):
    """What a summary's author should be told."""

    left: Sequence[StoredStep] = ()  # steps of its own thread that it has closed or set aside
    resembles: int = 0  # the `#id` of another open thread with a like goal


def update(db: Database, session_ids: Sequence[str], asker: Asker, seconds: float) -> bool:
    """Track these sessions' handoffs, and say whether there was time for all. The caller holds the write lock."""
    deadline = time.monotonic() + seconds
    for session_id in session_ids:
        if time.monotonic() > deadline:
            return False
        track(db, session_id, asker)
    return True


def track(db: Database, session_id: str, asker: Asker, continues: Sequence[StoredThread] = ()) -> Report:
    """Apply what has changed in the session's handoff."""
    changed, session = untracked.take(db, session_id), sessions.find(db, session_id)
    found = handoff.load(db, session) if session else None
    if found is None or found.parts[0].standing == Standing.UNCONFIRMED:
        return Report()
    if found.parts[0].kind == "summary" and found.parts[0].id in changed:
        from engram_hooks.capture import instructions

        instructions.reported(db, found.session, found.parts[0], handoff.sections_of(db, found.parts[0]))
    return _Tracking(db, found, asker).apply(changed, continues)


class _Tracking:
    def __init__(self, db: Database, found: Handoff, asker: Asker) -> None:
        self.db, self.found, self.session, self.asker = db, found, found.session, asker
        self.report = Report()
        self._goals: dict[int, str] = {}  # of the neighbours, by thread

    def apply(self, changed: set[int], continues: Sequence[StoredThread]) -> Report:
        db, found = self.db, self.found
        loose_end = loose_ends.of_handoff(found, self.asker)
        thread = self._thread(continues, is_worth_one=bool(loose_end) or self.session.importance is Importance.WORK)
        if thread is None:
            return self.report
        since = self.session.active_at - db.config.note_days * DAY
        earlier = threads.latest(db, thread.project_id, State.OPEN, _MOST_NEIGHBOURS, since, self.session.active_at)
        neighbours = {other.id: other for other in earlier if other.id != thread.id}
        titles = memories.titles(db, [other.memory_id for other in neighbours.values()])
        self._goals = {id: titles[other.memory_id] for id, other in neighbours.items()}
        for part in (part for part in found.parts if part.id in changed):
            self._take_steps(thread, part, neighbours, is_named=bool(continues))
        if found.record.commits:
            steps = next_steps.of_threads(db, [thread.id, *neighbours])
            self._doubt(step_rules.doubt_by_commits(db, steps, found.record.commits), neighbours)
        loose_ends.apply(db, thread, loose_end)
        for other in [other for other in neighbours.values() if other.loose_end][:_MOST_JOINED]:
            if other.state == State.OPEN and self._carries_on(thread, other):
                step_rules.merge(db, other, thread, found.parts[0])
                threads.settle(db, thread, State.DONE)
        if found.parts[0].kind == "summary":  # nobody is told anything of a record
            goal = handoff.title(found)
            alike = (other for id, other in neighbours.items() if likeness.share_a_goal(goal, self._goals[id]))
            self.report.resembles = next((other.memory_id for other in alike if other.state == State.OPEN), 0)
        return self.report

    def _thread(self, continues: Sequence[StoredThread], is_worth_one: bool) -> StoredThread | None:
        """The thread that the handoff now leads. None if it has nothing to add to any."""
        db, session, lead = self.db, self.session, self.found.parts[0]
        own = threads.of_session(db, session.id)
        if own and not continues and not self._is_news_to(own):
            return None
        # The thread whose step numbers people know is the one that lives on.
        candidates = [*continues, own]
        if own and own.last_step:
            candidates = [own, *continues]
        distinct = {each.id: each for each in candidates if each}
        if not distinct:
            return threads.begin(db, session, lead) if is_worth_one else None
        thread, *others = distinct.values()
        if own is None:
            threads.add_member(db, thread, session.id)
        if thread.closed_at and not continues:  # the session has gone on to other work, and the old steps stay closed
            step_rules.close_all(db, thread)
        threads.reopen(db, thread)
        # Going back to another branch after the work does not move the work there.
        if continues or self._worked_at() > thread.touched_at:
            branch = session.branch
        else:
            branch = thread.branch
        threads.handed_to(db, thread, session, lead, branch)
        for other in others:
            step_rules.merge(db, other, thread, lead)
        return thread

    def _worked_at(self) -> float:
        """The latest edit, commit or summary."""
        summaries = (part for part in self.found.parts if part.kind == "summary")
        return max([self.found.record.worked_at, *(min(part.updated_at, self.session.active_at) for part in summaries)])

    def _is_news_to(self, thread: StoredThread) -> bool:
        """Mere talk neither reopens a closed thread nor takes a thread back from a later session."""
        if thread.closed_at:
            return self._worked_at() > thread.closed_at
        is_own = memories.get(self.db, thread.memory_id, deleted=True).session_id == self.session.id
        return is_own or self._worked_at() > thread.touched_at

    def _take_steps(
        self, thread: StoredThread, part: Memory, neighbours: dict[int, StoredThread], is_named: bool
    ) -> None:
        db, texts = self.db, self._listed_in(part)
        if texts is None:
            return
        left = step_rules.add_or_restate(db, thread, part, [one_line(text, _LONGEST_STEP) for text in texts])
        theirs = next_steps.of_threads(db, list(neighbours))
        goal = handoff.title(self.found)
        related = {id for id, other in self._goals.items() if likeness.are_related(goal, other)}
        movable = [step for step in theirs if step.thread_id in related or not likeness.is_commonplace(step.text)]
        for id in step_rules.take_over(db, thread, part, movable):
            self._after_losing_steps(neighbours[id], thread, part, is_related=id in related)
        theirs = next_steps.of_threads(db, list(neighbours))
        if part.kind != "summary":
            self._drop_unlisted(left, part)
            return
        accomplished = self._accomplished(part)
        if is_named:
            self.report.left = left
        else:
            self.report.left = [step for step in left if not self._is_other_work(step, part)]
        step_rules.close_or_set_aside(db, list(self.report.left), part, accomplished)
        finished = {id for id in related if not texts and self._has_the_whole_goal(id, theirs)}
        self._doubt(step_rules.doubt_by_summary(db, theirs, part, accomplished, finished), neighbours)

    def _accomplished(self, part: Memory) -> list[str]:
        if part.kind != "summary":
            return []
        return lists.achievements(handoff.sections_of(self.db, part).get("Accomplished", ""))

    def _after_losing_steps(self, other: StoredThread, thread: StoredThread, part: Memory, is_related: bool) -> None:
        """If all that is left of the other thread is such as "open a PR", the work has moved here."""
        db = self.db
        left = [step for step in next_steps.of_threads(db, [other.id]) if step.state == State.OPEN]
        accomplished = self._accomplished(part)
        rest = [step for step in left if not step_rules.is_reported(step, accomplished)]
        if is_related and not other.loose_end and all(likeness.is_commonplace(step.text) for step in rest):
            for step in left:
                reason = "not mentioned" if step in rest else "probably done"
                next_steps.changed(db, step, State.ASIDE, f"{reason} in #{part.id}", part.updated_at, part.id)
            step_rules.merge(db, other, thread, part)
        else:
            threads.settle(db, other, State.ASIDE, f"its steps have moved to #{thread.memory_id}")

    def _has_the_whole_goal(self, id: int, steps: list[StoredStep]) -> bool:
        """Whether this session set out to do a neighbour's whole work, and not just one of its steps."""
        goal, theirs = handoff.title(self.found), self._goals[id]
        particular = likeness.subject(goal) - likeness.subject(theirs)
        names_a_step = any(particular & likeness.subject(step.text) for step in steps if step.thread_id == id)
        return likeness.share_a_goal(goal, theirs) and not names_a_step

    def _is_other_work(self, step: StoredStep, summary: Memory) -> bool:
        """Whether the session has turned to something else, such as a chore, since it listed the step."""
        goal = handoff.goal_when_listed(self.db, step, summary)
        if not likeness.subject(goal) or not likeness.subject(summary.title):
            return False
        told = f"{summary.title} {handoff.sections_of(self.db, summary).get('Accomplished', '')}"
        return not (likeness.are_related(goal, summary.title) or likeness.are_related(step.text, told))

    def _drop_unlisted(self, left: list[StoredStep], part: Memory) -> None:
        """A task list and a compaction summary speak only for the steps that came from their own kind."""
        same_kind = {old.id for old in memories.of_session(self.db, self.session.id, part.kind)}
        state, reason = State.ASIDE, f"not mentioned in #{part.id}"
        if part.kind == "automatic":
            state, reason = State.DONE, "no longer on the task list"
        for step in (step for step in left if step.memory_id in same_kind):
            next_steps.changed(self.db, step, state, reason, part.updated_at, part.id)

    def _listed_in(self, part: Memory) -> list[str] | None:
        """What the part says is left to do. None if it does not say."""
        if part.kind == "automatic":
            if not self.found.record.tasks_are_current:
                return None
            return record_text.tasks(self.found.record)
        found = handoff.sections_of(self.db, part)
        if part.kind == "summary":
            if not found.get("Next Steps"):
                return None
            return lists.steps(found["Next Steps"])
        # The summariser's "next step" is one of its pending tasks, in other words and with quotations.
        return lists.steps(found.get("Pending Tasks", "")) or lists.steps(found.get("Next Steps", ""))[:1]

    def _doubt(self, ids: set[int], neighbours: dict[int, StoredThread]) -> None:
        for id in ids & neighbours.keys():
            threads.settle(self.db, neighbours[id], State.ASIDE, _PROBABLY_DONE)

    def _carries_on(self, thread: StoredThread, other: StoredThread) -> bool:
        """Whether this session has taken up what an earlier one left with no summary."""
        ours = self.found.record
        if other.branch != thread.branch or not (ours.files or ours.checks):
            return False
        theirs = handoff.of_thread(self.db, other)
        if theirs is None or theirs.parts[0].kind == "summary" or handoff.is_running(theirs.session):
            return False
        edited = {change.path for change in ours.files if change.at > theirs.session.active_at}
        passes = self._passes(theirs)
        was_told_to = bool(edited) and self._was_told_to_continue(other)
        if not (passes or was_told_to or edited.intersection(change.path for change in theirs.record.files)):
            return False
        # A chore may touch the same file. So this must be the same work, or must have dealt with all of the other's.
        goal = ours.title or ours.first
        is_same_work = passes or was_told_to or not goal or likeness.are_related(goal, handoff.title(theirs))
        covers = loose_ends.uncommitted(theirs, self.asker) <= edited and (passes or not loose_ends.failing(theirs))
        if thread.state == State.OPEN:
            return is_same_work or covers
        return is_same_work and covers

    def _was_told_to_continue(self, other: StoredThread) -> bool:
        """It was briefed on that thread, and no request has named any work. A slash command is work of its own."""
        ours = self.found.record
        has_a_goal = self.found.parts[0].kind == "summary" or bool(ours.first)
        ran_a_command = any(exchange.asked.startswith("/") for exchange in ours.earlier) or ours.asked.startswith("/")
        return self.session.briefed_on == other.memory_id and not (has_a_goal or ran_a_command)

    def _passes(self, theirs: Handoff) -> bool:
        """Whether this session has passed all the checks that the other left failing."""
        failures = record.failing(theirs.record)
        passes = [check for check in self.found.record.checks if check.outcome == record.Outcome.PASSED]
        if not (failures and passes):
            return False
        from engram_hooks.capture import checks

        return all(any(new.at > old.at and checks.outdates(new, old) for new in passes) for old in failures)
