"""Where the last read of a session's transcripts stopped, and what the next read must know to go on."""

import json
from collections.abc import Sequence

from engram_hooks.project import git_process
from engram_hooks.values import Json, Value

# The stored form is the fields below, and a field that is missing takes its default. Renaming a
# field, or changing what one means, needs a migration.
_TRIES_WHILE_THE_PERSON_WAITS = 3


class Bookmark(Value):
    cursors: dict[str, Json]  # the host's, by subagent file; "" for the main transcript
    screened: dict[str, Json]  # the same for the earlier pass over subagents, which is made while a project is off
    subagents_excluded_at: Sequence[float] = ()  # what that pass found, until the main transcript has been read
    entries: int = 0  # how many have been read
    last_at: float = 0.0
    turn: str = ""
    skipping: bool = False  # inside a turn that was already counted, here or in a parent session
    parent: str = ""  # the session that this one was forked from
    cwd: str = ""
    turns: int = 0  # how many requests have been read
    turn_began: float = 0.0
    held: bool = False  # the model is answering our Stop hook, not the person
    held_by_another: bool = False  # another Stop hook has continued the turn since the model last spoke
    aside: bool = False  # the model is answering a notice, and has done nothing about it yet
    parents: dict[str, float]  # the points that the latest requests followed, each with the request's time
    rewinds: dict[str, Json]  # a `Rewind` for each point that the person went back to
    abandoned: str = ""  # inside turns that were rewound: the point that they follow
    summary_at: float = 0.0  # while the transcript is read again after a rewind: when the summary was saved
    deleted_at: float = 0.0  # of the session's latest deleted record, once a rewind has the transcript read again
    known_until: float = 0.0  # an import brought the record, which covers the transcript up to this time
    summary_unread: bool = False  # the transcript has yet to show the call that saved the summary
    title_is_outdated: bool = False  # the host's title names work that a summary has since covered
    excluding: bool = False  # the rest of this turn is left out, since memory was off for a part of it
    excludes_next_turn: bool = False
    has_excluded: bool = False  # some turn was, so a compaction summary or a title could repeat it
    unclear_check_at: float = 0.0  # the time of a check whose result the model's next words may tell
    commands_since_failure: int = 0  # since one that cannot work here
    unsettled: Sequence[Json] = ()  # the times of the commands whose changes git has yet to name
    git_failures: int = 0  # how many times in a row git was asked about those, and did not answer
    early_prompt: bool = False  # the latest request came from a payload, and the transcript may repeat it


def load(stored: str) -> Bookmark:
    fields = {"cursors": {}, "screened": {}, "parents": {}, "rewinds": {}} | json.loads(stored)
    return Bookmark(**{name: value for name, value in fields.items() if name in Bookmark.__annotations__})


def dump(bookmark: Bookmark) -> str:
    return json.dumps(vars(bookmark))


def awaits_git(bookmark: Bookmark) -> bool:
    """Whether to ask git again about earlier commands. A git that is always too slow must not delay every turn."""
    if not bookmark.unsettled:
        return False
    return bookmark.git_failures < _TRIES_WHILE_THE_PERSON_WAITS or git_process.can_wait_long()


def is_behind(bookmark: Bookmark, name: str, size: int) -> bool:
    """Whether the transcript of this name and size holds something unread."""
    return bool(size != bookmark.cursors.get(name, {}).get("offset"))
