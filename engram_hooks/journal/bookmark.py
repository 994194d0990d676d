"""Where the last read of a session's transcripts stopped. What it found is in the journal's rows."""

import json
from collections.abc import Sequence
from enum import StrEnum

from engram_hooks.project import git_process
from engram_hooks.store.sessions import Session
from engram_hooks.values import Json, Value

_TRIES_WHILE_THE_PERSON_WAITS = 3


class Answering(StrEnum):
    """What the model's next words reply to. Only a reply to the person is a turn's answer."""

    PERSON = ""
    OUR_HOLD = "our hold"
    OTHER_HOLD = "another hold"  # such as /goal, which carries on the person's turn
    NOTICE = "a notice"  # words are passed over, but work opens a turn with no request
    REPORT = "a report"  # of work in the background. Words open such a turn too
    OUR_TOOL = "our tool"  # which was called after the answer


class Bookmark(Value):
    """It is stored as these fields, and a field that is missing takes its default."""

    cursors: dict[str, Json]  # the host's, by subagent file; "" for the main transcript
    last_at: float = 0.0  # of the latest entry
    cwd: str = ""
    answering: str = Answering.PERSON
    # What is passed over, because the journal has it already.
    known_until: float = 0.0  # after an import, or in a transcript that repeats itself
    skipping: bool = False  # inside a turn that is another session's, or was erased
    parent: str = ""  # the session that this one was forked from
    # What is left out, because memory was off. See `screening.py`.
    excluding: bool = False  # the rest of this turn
    has_excluded: bool = False  # some turn was, so a compaction summary or a title could repeat it
    sealed_at: float = 0.0  # nothing is kept from then on
    sealed_by: str = ""  # the name of the project that is off, if it is known
    is_seal_told: bool = False
    examined: dict[str, Json] | None = None  # a second cursor for each subagent file, since those are screened first
    # What redaction has hidden. See `hidden_values.py`.
    secrets_at: Sequence[Json] = ()  # places in the transcript
    handed_by: str = ""  # the session whose plan this one carries out
    # What git has yet to tell.
    unsettled: Sequence[Json] = ()  # the times of the commands whose changes are unknown
    git_failures: int = 0  # how many times in a row it was asked about those, and did not answer


def load(stored: str) -> Bookmark:
    return Bookmark(**{"cursors": {}} | json.loads(stored))


def dump(bookmark: Bookmark) -> str:
    return json.dumps({name: value for name, value in vars(bookmark).items() if value})


def is_sealed(session: Session) -> bool:
    return bool(load(session.bookmark).sealed_at)


def awaits_git(bookmark: Bookmark) -> bool:
    """Whether to ask git again about earlier commands. A git that is always too slow must not delay every turn."""
    if not bookmark.unsettled:
        return False
    return bookmark.git_failures < _TRIES_WHILE_THE_PERSON_WAITS or git_process.can_wait_long()


def is_behind(bookmark: Bookmark, name: str, size: int) -> bool:
    """Whether the transcript of this name and size holds something unread."""
    return bool(size != bookmark.cursors.get(name, {}).get("offset"))
