"""Reading a session's journal. Its automatic record is the memory that gives the journal an `#id` and a title.

Everything here is a query over the rows, made when it is asked for.
"""

from functools import cached_property

from engram_hooks.store import facts, memories, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import (
    ACTIONS,
    CHANGES,
    DELETED,
    Check,
    Commit,
    EditedFile,
    Fact,
    FactKind,
    Outcome,
    check_in,
    commits_in,
    tasks_in,
)
from engram_hooks.store.memories import Memory
from engram_hooks.store.turns import Stopped, TurnRow
from engram_hooks.text import conversation
from engram_hooks.text.strings import one_line

SUBSTANTIAL_CALLS, SUBSTANTIAL_PROMPTS = 10, 8
_LONGEST_TITLE, _FILES_IN_A_TITLE = 100, 3
_TURNS_TRIED = 10  # for a request that names some work
# How many of the latest are read.
_MOST_EDITS, _MOST_COMMITS, _MOST_CHECKS, _MOST_DIALOGS = 1000, 30, 100, 12


class Record:
    """Lists are oldest first."""

    def __init__(self, db: Database, memory: Memory) -> None:
        self.db, self.memory, self.id = db, memory, memory.id

    def _latest(self, kind: FactKind, most: int, since: float = 0) -> list[Fact]:
        return facts.latest(self.db, self.id, [kind], most, since)

    @cached_property
    def last_turn(self) -> TurnRow:
        """An empty one if there is none."""
        return next(iter(turns.latest(self.db, self.id, 1)), TurnRow(at=0.0, stopped=Stopped.ANSWERED))

    def first_request(self, since: float = 0) -> TurnRow | None:
        """The first that names some work."""
        found = turns.first(self.db, self.id, _TURNS_TRIED, since)
        return next((turn for turn in found if _names_work(turn.request)), None)

    def title(self) -> str:
        """The host's name for the session, or else what was first asked."""
        if named := self._latest(FactKind.TITLE, 1):
            return one_line(named[0].text, _LONGEST_TITLE)
        if first := self.first_request():
            return one_line(first.request, _LONGEST_TITLE)
        if self.files:
            paths = ", ".join(change.path for change in self.files[:_FILES_IN_A_TITLE])
            return one_line(f"Work on {paths}", _LONGEST_TITLE)
        return one_line(self.last_turn.answer or self.last_turn.request, _LONGEST_TITLE) or "Untitled work"

    def title_of_the_latest_work(self, summarised_at: float) -> str:
        """A session that has summarised or committed something can go on to other work."""
        for moment in sorted([summarised_at, *(commit.at for commit in self.commits[-3:])], reverse=True):
            if moment and (first := self.first_request(since=moment)):
                return one_line(first.request, _LONGEST_TITLE)
        return self.memory.title

    def last_actions(self, most: int) -> list[Fact]:
        """Calls that only keep a list of tasks have no text, and are passed by."""
        return [fact for fact in facts.latest(self.db, self.id, ACTIONS, 10 * most, own=True) if fact.text][-most:]

    @cached_property
    def files(self) -> list[EditedFile]:
        """The last edit of each."""
        found = reversed(facts.last_edit_of_each_path(self.db, self.id, _MOST_EDITS))
        return [EditedFile(path=fact.text, at=fact.at, deleted=fact.result == DELETED) for fact in found]

    @cached_property
    def commits(self) -> list[Commit]:
        return commits_in(self._latest(FactKind.COMMIT, _MOST_COMMITS))

    @cached_property
    def checks(self) -> list[Check]:
        """The latest result of each."""
        found: list[Check] = []
        for check in map(check_in, self._latest(FactKind.CHECK, _MOST_CHECKS)):
            from engram_hooks.journal.checks import outdates  # most stops need none of the runners

            is_unclear = check.outcome == Outcome.UNCLEAR  # which says nothing against an earlier pass
            found = [old for old in found if not outdates(check, old) or (is_unclear and old.outcome == Outcome.PASSED)]
            found.append(check)
        return found

    def failing(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == Outcome.FAILED]

    @cached_property
    def dialogs(self) -> list[Fact]:
        """The person's answers, and their reasons for stopping a call."""
        return facts.latest(self.db, self.id, [FactKind.DIALOG, FactKind.REFUSAL], _MOST_DIALOGS)

    @cached_property
    def plan(self) -> Fact | None:
        """The last, as of when it was last proposed or accepted."""
        for last in self._latest(FactKind.PLAN, 1):
            if written := facts.last(self.db, self.id, FactKind.PLAN, with_text=True):
                return last._replace(text=written.text)
        return None

    def open_tasks(self, since: float) -> Fact | None:
        """The model's list of tasks, if it was changed since then and some were open."""
        return next(filter(tasks_in, self._latest(FactKind.TASKS, 1, since)), None)

    def last_at(self, *kinds: FactKind) -> float:
        return facts.last_at(self.db, self.id, kinds)

    def count(self, kinds: tuple[FactKind, ...], since: float, most: int) -> int:
        return facts.count_since(self.db, self.id, kinds, since, most)

    def requests(self, since: float, most: int) -> int:
        return turns.count_since(self.db, self.id, since, most)

    def has_gone_on(self, since: float) -> bool:
        """Whether anything has been asked or done since then."""
        return max(self.last_turn.at, self.last_at(*ACTIONS, *CHANGES, FactKind.PLAN)) > since

    def shows_work(self, since: float) -> bool:
        if self.last_at(*CHANGES, FactKind.PLAN) > since or self.open_tasks(since):
            return True
        return any(check.at > since for check in self.failing())

    def is_substantial(self, since: float) -> bool:
        """Whether it counts as work even though nothing was changed."""
        if self.count(ACTIONS, since, SUBSTANTIAL_CALLS) == SUBSTANTIAL_CALLS:
            return True
        return self.requests(since, SUBSTANTIAL_PROMPTS) == SUBSTANTIAL_PROMPTS

    def is_only_greetings(self) -> bool:
        if self.last_at(*ACTIONS, *CHANGES, FactKind.PLAN):
            return False
        return all(conversation.is_a_greeting(turn.request) for turn in turns.first(self.db, self.id, _TURNS_TRIED))

    def was_cut_off(self, since: float) -> bool:
        """Before the model has acted, only a crash cuts anything off, and only in a session that was at work."""
        turn = self.last_turn
        if not turn.stopped:
            return False
        if any(action.at > max(turn.at, since) for action in self.last_actions(1)):
            return True
        is_called_off = turn.stopped == Stopped.INTERRUPTED or conversation.names_no_work(turn.request)
        return not is_called_off and self.shows_work(since)

    def has_unstarted_plan(self, since: float) -> bool:
        """Whether no edit or commit follows the last plan, be that plan accepted or not."""
        planned_at = self.last_at(FactKind.PLAN)
        return planned_at > since and planned_at >= self.last_at(*CHANGES)

    def left_off_at(self) -> float:
        """When it was cut off, or else when it made a plan with no edit after it. 0 if neither."""
        if self.was_cut_off(since=0):
            return max(self.last_turn.at, self.last_at(*ACTIONS))
        return self.last_at(FactKind.PLAN) if self.has_unstarted_plan(since=0) else 0.0


def of_session(db: Database, session_id: str) -> Record | None:
    stored = memories.record_of(db, session_id)
    return Record(db, stored) if stored else None


def _names_work(request: str) -> bool:
    """As opposed to "continue", "thanks" or a rule."""
    return not (conversation.names_no_work(request) or conversation.is_only_a_rule(request))
