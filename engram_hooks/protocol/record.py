"""The automatic record: where a session's work stood, as read from its transcript with no model.

This is the data and its stored form. `journal/recorder.py` fills it in, and `record_text.py` words it.
"""

import json
from collections.abc import Sequence
from enum import StrEnum

from engram_hooks.protocol import replies
from engram_hooks.protocol.text import one_line
from engram_hooks.values import Json, Value

# The stored form is the fields below, and a field that is missing takes its default. Renaming a
# field, or changing what one means, needs a new VERSION and a migration.
VERSION = 2
_LONGEST_TITLE = 100
_FILES_IN_A_TITLE = 3


class Stopped(StrEnum):
    """Where the latest turn stopped."""

    ANSWERED = ""
    UNANSWERED = "before the request was answered"
    MID_TURN = "in the middle of a turn"
    INTERRUPTED = "interrupted by the person"
    API_ERROR = "by an API error"


class Timing(StrEnum):
    """Where an action comes in relation to what was last asked and said."""

    BEFORE_ASKED = "before asked"
    BEFORE_SAID = "before said"
    LAST = "last"


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "FAILED"
    UNCLEAR = "gave no clear result"


class PlanState(StrEnum):
    DRAFTED = "not approved yet"
    REFUSED = "refused"
    APPROVED = "approved"
    STARTED = "being carried out"
    FINISHED = "carried out"
    EARLIER = "from an earlier request"


class Exchange(Value):
    asked: str = ""
    outcome: str = ""


class Action(Value):
    id: str = ""
    text: str = ""  # "ran pytest -q"
    result: str = ""
    order: str = Timing.LAST


class Check(Value):
    """The latest result of a test, build or lint command."""

    command: str = ""
    tool: str = ""
    folder: str = ""
    targets: Sequence[str] = ()  # what it was limited to
    outcome: str = Outcome.UNCLEAR
    lines: Sequence[str] = ()  # of its output: the totals, or what failed. If that is unclear, the model's next words
    at: float = 0.0
    edits_since: int = 0
    is_stale: bool = False  # the repository has changed since, in a way that `edits_since` does not count


class Remark(Value):
    """Something that the model said on its way through a turn."""

    text: str = ""
    is_earlier: bool = False  # than the latest request, which came before that turn was over


class Attempt(Value):
    """The session's latest try of a command that has been found not to work here."""

    program: str = ""
    culprit: str = ""  # the word that the error names
    command: str = ""
    error: str = ""  # empty if it worked this time
    instead: str = ""  # the command that then did the job
    at: float = 0.0


class Task(Value):
    id: str = ""
    text: str = ""
    started: bool = False


class Change(Value):
    path: str = ""
    at: float = 0.0
    deleted: bool = False
    uncommitted: bool = False  # as far as the transcript shows


class Commit(Value):
    hash: str = ""
    subject: str = ""
    at: float = 0.0


class Record(Value):
    """Lists are oldest first."""

    title: str = ""  # the host's own
    first: str = ""  # the first request that names some work
    piece_began: int = 0  # the turn that set the latest piece of work, if committed work came before it
    piece: str = ""  # that turn's request
    is_committed: bool = False  # a commit has followed the latest edit, in this piece of work
    earlier: Sequence[Exchange] = ()
    asked: str = ""
    answering: str = ""  # what `asked` replies to, when it is "yes" or "option 2"
    said: str = ""  # since `asked`
    said_at: float = 0.0
    remarks: Sequence[Remark] = ()  # the last few before `said`, since a turn last ended on an answer
    finished_at: float = 0.0  # when a turn before the latest last ended on an answer
    actions: Sequence[Action] = ()
    stopped: str = Stopped.ANSWERED
    error: str = ""
    checks: Sequence[Check] = ()
    attempts: Sequence[Attempt] = ()
    decisions: Sequence[str] = ()
    tasks: Sequence[Task] = ()  # those that are open
    tasks_are_current: bool = False  # they have changed since the summary
    tasks_are_earlier: bool = False  # they were last changed before the latest request
    plan: str = ""
    planned_at: float = 0.0
    plan_state: str = ""
    files: Sequence[Change] = ()
    commits: Sequence[Commit] = ()
    worked_at: float = 0.0  # the latest edit or commit since the summary
    summarised: bool = False  # the session's summary covers all of this


LISTS: dict[str, type] = {
    "earlier": Exchange,
    "actions": Action,
    "remarks": Remark,
    "checks": Check,
    "attempts": Attempt,
    "tasks": Task,
    "files": Change,
    "commits": Commit,
}


def load(sections: str) -> Record:
    """From the JSON that a memory has as its `sections`."""
    stored = json.loads(sections)
    fields = {name: value for name, value in stored.items() if name != "version"}
    for name in LISTS.keys() & fields.keys():
        fields[name] = [LISTS[name](**item) for item in fields[name]]
    return Record(**fields)


def dump(record: Record) -> Json:
    fields = {name: value for name, value in vars(record).items() if value}
    for name in LISTS.keys() & fields.keys():
        fields[name] = [vars(item) for item in fields[name]]
    return fields | {"version": VERSION}


def title(record: Record) -> str:
    if named := record.title or record.first:
        return one_line(named, _LONGEST_TITLE)
    if record.files:
        paths = ", ".join(change.path for change in record.files[:_FILES_IN_A_TITLE])
        return one_line(f"Work on {paths}", _LONGEST_TITLE)
    return one_line(record.answering or record.said or record.asked, _LONGEST_TITLE) or "Untitled work"


def open_tasks(record: Record) -> Sequence[Task]:
    """A task list lapses once the session has finished a later turn."""
    if not record.tasks_are_current or (record.tasks_are_earlier and not record.stopped):
        return ()
    return record.tasks


def last_finished_at(record: Record) -> float:
    """When a turn last ended on an answer."""
    return record.finished_at if record.stopped else record.said_at


def has_acted(record: Record) -> bool:
    """Whether the model has called a tool since the latest request."""
    return any(action.order != Timing.BEFORE_ASKED for action in record.actions)


def was_cut_off(record: Record) -> bool:
    """Before the model has acted, only a crash cuts anything off, and only in a session that was at work."""
    if not record.stopped:
        return False
    is_called_off = record.stopped == Stopped.INTERRUPTED or replies.names_no_work(record.asked)
    return has_acted(record) or (shows_work(record) and not is_called_off)


def has_unstarted_plan(record: Record) -> bool:
    """Whether no edit or commit follows the last plan, be that plan accepted or not."""
    is_proposed = record.plan_state in (PlanState.DRAFTED, PlanState.REFUSED, PlanState.APPROVED)
    return is_proposed and bool(record.plan) and record.planned_at >= record.worked_at


def failing(record: Record) -> list[Check]:
    return [check for check in record.checks if check.outcome == Outcome.FAILED]


def shows_work(record: Record) -> bool:
    return bool(record.files or record.commits or record.plan or open_tasks(record) or failing(record))


def is_empty(record: Record) -> bool:
    return not (record.asked or record.checks or record.decisions or shows_work(record))
