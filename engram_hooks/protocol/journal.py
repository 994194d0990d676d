"""What the journal holds: a session's turns, and the facts of what happened in them.

Each row says what the transcript said, and when. A fact belongs to a turn by its time. Nothing here is a conclusion:
`journal/record.py` works those out when they are read.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from engram_hooks.files import Json


class Stopped(StrEnum):
    """Where a turn stopped. The values are stored, exported and shown."""

    ANSWERED = ""
    UNANSWERED = "before the request was answered"
    MID_TURN = "in the middle of a turn"
    INTERRUPTED = "interrupted by the person"
    API_ERROR = "by an API error"


class Remark(NamedTuple):
    """Something that the model said on its way through a turn."""

    at: float
    text: str


class TurnRow(NamedTuple):
    """One request of the person's, and the last thing that the model said to it."""

    at: float
    id: int = 0  # 0 until it is stored
    number: int = 0  # from 1, among those that were not rewound
    key: str = ""  # the host's id for the request. A fork's transcript repeats it
    parent: str = ""  # the point that the request follows. A second request from one point is a rewind
    rewound: bool = False  # then its text is gone
    stopped: str = Stopped.UNANSWERED
    error: str = ""  # of the API
    answered_at: float = 0.0
    request: str = ""  # empty if the transcript begins in mid-turn
    answer: str = ""
    remarks: Sequence[Remark] = ()  # the last few before `answer`


class FactKind(StrEnum):
    """Each kind's comment says what it has as `text`, `result` and `details`. The values are stored and exported."""

    COMMAND = "command"  # its first line; how it failed, or a check's totals; the model's description
    CALL = "call"  # any other tool call, as "read cart.py"; how it failed. Only the latest are kept
    EDIT = "edit"  # a path, which ends in a slash for many files in one folder; `DELETED`
    COMMIT = "commit"  # its subject; its hash; whether it amends, and whether it only merges
    OUTSIDE_COMMIT = "outside commit"  # HEAD was moved by someone else
    CHECK = "check"  # as in `Check`
    ATTEMPT = "attempt"  # as in `Attempt`
    DIALOG = "dialog"  # the model's question; the person's answer
    REFUSAL = "refusal"  # the call that the person stopped; their reason
    PLAN = "plan"  # its text, unless that is the last plan's; `ACCEPTED`
    TASKS = "tasks"  # details has those that were open
    TITLE = "title"  # the host's name for the session
    MARK = "mark"  # only a `key`: a point that is no request, and that a fork's transcript repeats


DELETED, ACCEPTED = "deleted", "accepted"
ACTIONS = (FactKind.COMMAND, FactKind.CALL)
CHANGES = (FactKind.EDIT, FactKind.COMMIT)


class Fact(NamedTuple):
    kind: str
    at: float
    id: int = 0  # 0 until it is stored
    text: str = ""
    result: str = ""
    details: Json | None = None
    key: str = ""  # of a mark, or by which a call's result finds the call
    by_subagent: bool = False


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "FAILED"
    UNCLEAR = "gave no clear result"


class Check(NamedTuple):
    """A run of a test, build or lint command."""

    command: str = ""
    tool: str = ""
    folder: str = ""
    targets: Sequence[str] = ()  # what it was limited to
    outcome: str = Outcome.UNCLEAR
    lines: Sequence[str] = ()  # of its output: the totals, or what failed. If that is unclear, the model's next words
    at: float = 0.0


class Attempt(NamedTuple):
    """A try of a command that has been found not to work here."""

    program: str = ""
    culprit: str = ""  # the word that the error names
    command: str = ""
    error: str = ""  # empty if it worked this time
    at: float = 0.0


class Change(NamedTuple):
    path: str = ""
    at: float = 0.0
    deleted: bool = False


class Commit(NamedTuple):
    hash: str = ""
    subject: str = ""
    at: float = 0.0


def commits_in(found: Sequence[Fact]) -> list[Commit]:
    """From facts of commits, oldest first. An amended commit takes the place of the one before it."""
    commits: list[Commit] = []
    for fact in found:
        if detail(fact, "amends"):
            del commits[-1:]
        commits.append(Commit(hash=fact.result, subject=fact.text, at=fact.at))
    return commits


def fact_of_check(check: Check) -> Fact:
    details = {"tool": check.tool, "folder": check.folder, "targets": list(check.targets), "lines": list(check.lines)}
    return Fact(kind=FactKind.CHECK, at=check.at, text=check.command, result=check.outcome, details=details)


def check_in(fact: Fact) -> Check:
    details = _details(fact, "tool", "folder", "targets", "lines")
    return Check(command=fact.text, outcome=fact.result, at=fact.at, **details)


def fact_of_attempt(attempt: Attempt) -> Fact:
    details = {"program": attempt.program, "culprit": attempt.culprit}
    return Fact(kind=FactKind.ATTEMPT, at=attempt.at, text=attempt.command, result=attempt.error, details=details)


def attempt_in(fact: Fact) -> Attempt:
    return Attempt(command=fact.text, error=fact.result, at=fact.at, **_details(fact, "program", "culprit"))


def _details(fact: Fact, *names: str) -> Json:
    return {name: value for name, value in (fact.details or {}).items() if name in names}


def detail(fact: Fact, name: str) -> object:
    return (fact.details or {}).get(name)


def tasks_in(fact: Fact) -> list[Json]:
    """Each has an `id`, a `text`, and whether it was `started`."""
    return list((fact.details or {}).get("tasks", ()))
