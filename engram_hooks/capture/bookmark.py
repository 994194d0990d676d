"""Where the last read of a session's transcripts stopped, and what the next read must know to go on."""

import json

from engram_hooks.values import Json, Value

# The stored form is the fields below, and a field that is missing takes its default. Renaming a
# field, or changing what one means, needs a new VERSION and a case in `load`.
VERSION = 1


class Bookmark(Value):
    cursors: dict[str, Json]  # the host's, by subagent file; "" for the main transcript
    steps: int = 0  # read so far
    last_at: float = 0.0
    turn: str = ""
    skipping: bool = False  # inside a turn that was already counted, here or in a parent session
    parent: str = ""  # the session that this one was forked from
    cwd: str = ""
    held: bool = False  # the model is answering a Stop hook, not the person
    summary_unread: bool = False  # the transcript has yet to show the call that saved the summary
    early_prompt: bool = False  # the latest request came from a payload, and the transcript may repeat it


def load(stored: str) -> Bookmark:
    fields = {"cursors": {}} | json.loads(stored)
    fields.pop("version", None)
    return Bookmark(**fields)


def dump(bookmark: Bookmark) -> str:
    return json.dumps(vars(bookmark) | {"version": VERSION})


def is_behind(bookmark: Bookmark, name: str, size: int) -> bool:
    """Whether the transcript of this name and size holds something unread."""
    return bool(size != bookmark.cursors.get(name, {}).get("offset"))
