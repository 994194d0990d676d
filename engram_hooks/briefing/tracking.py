"""Turning handoffs into threads. Stored, imported and backfilled handoffs all come this way, in order of time."""

import time
from collections.abc import Sequence

from engram_hooks.briefing import handoff, loose_ends, step_rules
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.capture import instructions
from engram_hooks.project import processes
from engram_hooks.project.changes import Asker
from engram_hooks.protocol import likeness, lists, record, record_text
from engram_hooks.protocol.record import Outcome
from engram_hooks.protocol.text import DAY, one_line
from engram_hooks.store import memories, next_steps, sessions, threads, untracked
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.next_steps import StoredStep
from engram_hooks.store.sessions import Importance
from engram_hooks.store.threads import State, StoredThread

_MOST_NEIGHBOURS = 40  # the open threads whose steps a handoff is compared with
_MOST_JOINED = 8
_LONGEST_STEP = 600
_PROBABLY_DONE = "its steps are probably done, or have moved"


def update(db: Database, session_ids: Sequence[str], asker: Asker, seconds: float) -> bool:
    """Track these sessions' handoffs, and say whether there was time for all. The caller holds the write lock."""
    deadline = time.monotonic() + seconds
    for session_id in session_ids:
        if time.monotonic() > deadline:
            return False
        track(db, session_id, asker)
    return True


def track(db: Database, session_id: str, asker: Asker, continues: Sequence[StoredThread] = ()) -> list[StoredStep]:
    """Apply what has changed in the session's handoff. Returns the steps that its summary leaves aside."""
    changed, session = untracked.take(db, session_id), sessions.find(db, session_id)
    found = handoff.load(db, session) if session else None
    if found is None or found.parts[0].standing == "unconfirmed":
        return []
    if found.parts[0].kind == "summary" and found.parts[0].id in changed:
        instructions.reported(db, found.session, found.parts[0], handoff.sections_of(db, found.parts[0]))
    return _Tracking(db, found, asker).apply(changed, continues)


class _Tracking:
    def __init__(self, db: Database, found: Handoff, asker: Asker) -> None:
        self.db, self.found, self.session, self.asker = db, found, found.session, asker
        self.set_aside: list[StoredStep] = []

    def apply(self, changed: set[int], continues: Sequence[StoredThread]) -> list[StoredStep]:
        db, found = self.db, self.found
        loose_end = loose_ends.of_handoff(found, self.asker)
        thread = self._thread(continues, is_worth_one=bool(loose_end) or self.session.importance is Importance.WORK)
        if thread is None:
            return []
        since = self.session.active_at - db.config.note_days * DAY
        earlier = threads.latest(db, thread.project_id, State.OPEN, _MOST_NEIGHBOURS, since, self.session.active_at)
        neighbours = {other.id: other for other in earlier if other.id != thread.id}
        for part in (part for part in found.parts if part.id in changed):
            self._take_steps(thread, part, neighbours)
        if found.record.commits:
            steps = next_steps.of_threads(db, [thread.id, *neighbours])
            self._doubt(step_rules.doubt_by_commits(db, steps, found.record.commits), neighbours)
        threads.found_loose(db, thread, loose_end)
        threads.settle(db, thread, State.DONE)
        for other in [other for other in neighbours.values() if other.loose_end][:_MOST_JOINED]:
            if other.state == State.OPEN and self._carries_on(thread, other):
                step_rules.merge(db, other, thread, found.parts[0])
                threads.settle(db, thread, State.DONE)
        return self.set_aside

    def _thread(self, continues: Sequence[StoredThread], is_worth_one: bool) -> StoredThread | None:
        """The thread that the handoff now leads. None if it has nothing to add to any."""
        db, session, lead = self.db, self.session, self.found.parts[0]
        own = threads.of_session(db, session.id)
        if own and not continues and not self._is_news_to(own):
            return None
        # The thread whose step numbers people know is the one that lives on.
        candidates = [own, *continues] if own and own.last_step else [*continues, own]
        thread, *others = {each.id: each for each in candidates if each}.values() or [None]
        if thread is None:
            return threads.begin(db, session, lead) if is_worth_one else None
        if own is None:
            threads.add_member(db, thread, session.id)
        threads.reopen(db, thread)
        threads.handed_to(db, thread, session, lead)
        for other in filter(None, others):
            step_rules.merge(db, other, thread, lead)
        return thread

    def _is_news_to(self, thread: StoredThread) -> bool:
        """Mere talk neither reopens a closed thread nor takes a thread back from a later session."""
        claimed_at = (
            min(part.updated_at, self.session.active_at) for part in self.found.parts if part.kind == "summary"
        )
        worked_at = max([self.found.record.worked_at, *claimed_at])
        if thread.closed_at:
            return worked_at > thread.closed_at
        is_own = memories.get(self.db, thread.memory_id, deleted=True).session_id == self.session.id
        return is_own or worked_at > thread.touched_at

    def _take_steps(self, thread: StoredThread, part: Memory, neighbours: dict[int, StoredThread]) -> None:
        db, texts = self.db, self._listed_in(part)
        if texts is None:
            return
        left = step_rules.state(db, thread, part, [one_line(text, _LONGEST_STEP) for text in texts])
        theirs = next_steps.of_threads(db, list(neighbours))
        for id in step_rules.take_over(db, thread, part, theirs):
            self._lost_steps(neighbours[id], thread, part)
        if part.kind == "summary":
            accomplished = lists.items(handoff.sections_of(db, part).get("Accomplished", ""))
            self.set_aside = step_rules.leave(db, left, part, accomplished)
            self._doubt(step_rules.doubt_by_summary(db, theirs, part, accomplished), neighbours)
            return
        # A task list and a compaction summary speak only for the steps that came from their own kind.
        same_kind = {old.id for old in memories.of_session(db, self.session.id, part.kind)}
        for step in (step for step in left if step.memory_id in same_kind):
            if part.kind == "automatic":
                next_steps.changed(db, step, State.DONE, "no longer on the task list", part.updated_at, part.id)
            else:
                next_steps.changed(db, step, State.ASIDE, f"not mentioned in #{part.id}", part.updated_at, part.id)

    def _listed_in(self, part: Memory) -> list[str] | None:
        """What the part says is left to do. None if it does not say."""
        if part.kind == "automatic":
            return record_text.tasks(self.found.record) if self.found.record.tasks_are_current else None
        found = handoff.sections_of(self.db, part)
        if part.kind == "summary":
            return lists.items(found["Next Steps"]) if found.get("Next Steps") else None
        # The summariser's "next step" is one of its pending tasks, in other words and with quotations.
        return lists.items(found.get("Pending Tasks", "")) or lists.items(found.get("Next Steps", ""))[:1]

    def _lost_steps(self, other: StoredThread, thread: StoredThread, part: Memory) -> None:
        """If nothing is left of the other thread, and both have a like goal, they are one piece of work."""
        threads.settle(self.db, other, State.ASIDE, f"its steps have moved to #{thread.memory_id}")
        goal = memories.get(self.db, other.memory_id, deleted=True).title
        if other.state != State.OPEN and likeness.subject(goal) & likeness.subject(handoff.title(self.found)):
            step_rules.merge(self.db, other, thread, part)

    def _doubt(self, ids: set[int], neighbours: dict[int, StoredThread]) -> None:
        for id in ids & neighbours.keys():
            threads.settle(self.db, neighbours[id], State.ASIDE, _PROBABLY_DONE)

    def _carries_on(self, thread: StoredThread, other: StoredThread) -> bool:
        """Whether this session has taken up what an earlier one left with no summary."""
        ours = self.found.record
        if other.branch != thread.branch or not (ours.files or ours.checks):
            return False
        theirs = handoff.of_thread(self.db, other)
        if theirs is None or theirs.parts[0].kind == "summary" or processes.is_running(theirs.session):
            return False
        edited = {change.path for change in ours.files if change.at > theirs.session.active_at}
        if not (edited.intersection(change.path for change in theirs.record.files) or self._passes(theirs)):
            return False
        # Work that is finished takes over only what it has dealt with.
        return thread.state == State.OPEN or loose_ends.uncommitted(theirs, self.asker) <= edited

    def _passes(self, theirs: Handoff) -> bool:
        """Whether this session has passed all the checks that the other left failing."""
        failures = record.failing(theirs.record)
        passes = [check for check in self.found.record.checks if check.outcome == Outcome.PASSED]
        if not (failures and passes):
            return False
        from engram_hooks.capture import checks

        return all(any(new.at > old.at and checks.outdates(new, old) for new in passes) for old in failures)
