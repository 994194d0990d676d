"""Where the last read of a session's transcripts stopped. What it found is in the journal's rows."""

import json
from enum import StrEnum

from engram_hooks.files import Json
from engram_hooks.project import git
from engram_hooks.store.sessions import Session

_TRIES_WHILE_THE_PERSON_WAITS = 3


class Answering(StrEnum):
    """What the model's next words reply to. Only a reply to the person is a turn's answer."""

    PERSON = ""
    OUR_HOLD = "our hold"
    OTHER_HOLD = "another hold"  # such as /goal, which carries on the person's turn
    NOTICE = "a notice"  # words are passed over, but work opens a turn with no request
    REPORT = "a report"  # of work in the background. Words open such a turn too
    OUR_TOOL = "our tool"  # which was called after the answer


class Bookmark:
    """A read moves it along. It is stored as JSON, without the fields that are empty."""

    def __init__(self, stored: str = "{}") -> None:
        self.cursors: dict[str, Json] = {}  # the host's, by subagent file; "" for the main transcript
        self.last_at = 0.0  # of the latest entry
        self.cwd = ""
        self.answering: str = Answering.PERSON
        # What is passed over, because the journal has it already.
        self.known_until = 0.0  # after an import, or in a transcript that repeats itself
        self.skipping = False  # inside a turn that is another session's, or was erased
        self.parent = ""  # the session that this one was forked from
        # What is left out, because memory was off. See `off_filter.py`.
        self.excluding = False  # the rest of this turn
        self.has_excluded = False  # some turn was, so a compaction summary or a title could repeat it
        self.tainted_at = 0.0  # nothing is kept from then on
        self.tainted_by = ""  # the name of the project that is off, if it is known
        self.is_taint_told = False
        self.examined: dict[str, Json] = {}  # a second cursor for each subagent file, since those are examined first
        # What redaction has hidden. See `session_secrets.py`.
        self.secrets_at: list[Json] = []  # places in the transcript
        self.handed_by = ""  # the session whose plan this one carries out
        # What git has yet to tell.
        self.unsettled: list[Json] = []  # the times of the commands whose changes are unknown
        self.git_failures = 0  # how many times in a row it was asked about those, and did not answer
        vars(self).update(json.loads(stored))

    def dump(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if value})

    def awaits_git(self) -> bool:
        """Whether to ask git again about earlier commands. A git that is always too slow must not delay every turn."""
        if not self.unsettled:
            return False
        return self.git_failures < _TRIES_WHILE_THE_PERSON_WAITS or git.can_wait_long()

    def is_behind(self, name: str, size: int) -> bool:
        """Whether the transcript of this name and size holds something unread."""
        return bool(size != self.cursors.get(name, {}).get("offset"))


def is_tainted(session: Session) -> bool:
    return bool(Bookmark(session.bookmark).tainted_at)
