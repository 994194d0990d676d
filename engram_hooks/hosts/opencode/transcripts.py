"""Reading a session from where the last read stopped.

A message's rows change until it is complete, and the person can queue another meanwhile. So the cursor holds:

after   the time and id of the last message before which nothing can change
told    what has been yielded from the later messages
title   the length of the title that was yielded. A checksum could give away a secret in it
shell   the message with which the person last ran a command of their own
"""

import os
import shlex
import time
from collections.abc import Iterator

from engram_hooks.files import Json, command_in_folder
from engram_hooks.hosts.entries import Entry, Kind, Origin
from engram_hooks.hosts.json_lines import inner, string
from engram_hooks.hosts.opencode import history, parts
from engram_hooks.hosts.opencode.history import (
    About,
    Message,
    has_conversation,
    last_written,
    locate,
    past_sessions,
    place_of,
    size,
    subagent_transcripts,
    text_at,
)

__all__ = [  # as `Transcripts` has them
    "compaction_text",
    "has_conversation",
    "lacks_tool",
    "last_written",
    "locate",
    "past_sessions",
    "place_of",
    "read",
    "resume_command",
    "size",
    "subagent_transcripts",
    "text_at",
    "without_worktree",
]


_UNTITLED = "New session - "
_BY_THE_PERSON = "The following tool was executed by the user"
_LEAST_READ = 16  # messages, whatever the deadline

Timed = tuple[Entry, float]


class Reader:
    """Iterates over the entries after `cursor`, which it moves along."""

    restarted = False  # undone messages are deleted, and the next request then follows an earlier point

    def __init__(
        self, transcript: str, cursor: Json, deadline: float = float("inf"), with_outputs: bool = False
    ) -> None:
        self._with_outputs = with_outputs
        self.transcript, self.cursor, self.deadline = transcript, cursor, deadline
        self.finished = True

    def __iter__(self) -> Iterator[tuple[Entry, Origin]]:
        with history.opened(self.transcript) as session:
            checksum, about = session.checksum(), session.about()
            if about is None:
                return
            self._session, self._about, self._told = session, about, set(self.cursor.get("told", ()))
            yield from self._read_messages()
            if self.finished:
                yield from (_with_origin(entry, at, about) for entry, at in self._title())
                self.cursor["offset"] = checksum

    def _read_messages(self) -> Iterator[tuple[Entry, Origin]]:
        messages = list(self._session.messages(self.cursor.get("after", [0, ""])))
        last_reply = max((place for place, each in enumerate(messages) if _is_reply(each)), default=-1)
        is_settled = True
        for place, message in enumerate(messages):
            if place >= _LEAST_READ and is_settled and time.monotonic() > self.deadline:
                self.finished = False
                break
            # A reply that a kill has cut off is never completed, but a later one shows that it is over.
            is_over = place < last_reply or bool(parts.seconds(message.data, "completed"))
            entries = self._of_reply(message, is_over) if _is_reply(message) else self._of_prompt(message)
            yield from (_with_origin(entry, at, self._about) for entry, at in entries)
            is_settled &= is_over
            if is_settled:
                self.cursor["after"] = [message.created, message.id]
                self._told = {key for key in self._told if not key.startswith(f"{message.id} ")}
        self.cursor["told"] = sorted(self._told)

    def _is_news(self, message: Message, what: str) -> bool:
        """True once."""
        key = f"{message.id} {what}"
        is_news = key not in self._told
        self._told.add(key)
        return is_news

    def _of_prompt(self, message: Message) -> Iterator[Timed]:
        found, at = list(self._session.parts(message.id).values()), parts.seconds(message.data, "created")
        text = parts.typed(found)
        if not text and any(part.get("type") == "file" for part in found):
            text = "[attachment]"
        if text and self._is_news(message, "request"):
            # A fork gives its copies of the messages new ids, and keeps their times.
            entry = Entry(kind=Kind.REQUEST, text=text, detail=text, id=str(at), is_keyed_by_text=True)
            parent = self._session.message_before(message) or "start"
            yield entry._replace(parent=parent, arguments=parts.attachments(found)), at
        elif any(string(part, "text").startswith(_BY_THE_PERSON) for part in found):
            self.cursor["shell"] = message.id

    def _of_reply(self, message: Message, is_over: bool) -> Iterator[Timed]:
        found, began = self._session.parts(message.id), parts.seconds(message.data, "created")
        ended, error = parts.seconds(message.data, "completed") or began, inner(message.data, "error")
        if message.data.get("summary") is True:
            text = "\n".join(string(part, "text") for part in found.values() if part.get("type") == "text").strip()
            if is_over and text and not error and self._is_news(message, "summary"):
                yield Entry(kind=Kind.COMPACTION, text=text, id=str(began), is_keyed_by_text=True), ended
            return
        for id, part in found.items():
            if part.get("type") == "tool" and string(part.get("state"), "status") != "pending":  # it has no input yet
                yield from self._of_tool(message, id, part)
            elif part.get("type") == "text" and string(part, "text").strip() and not part.get("synthetic"):
                said_at = parts.seconds(part, "end")
                if (said_at or is_over) and self._is_news(message, id):
                    yield Entry(kind=Kind.ANSWER, text=string(part, "text").strip()), said_at or ended
        if error and self._is_news(message, "error"):
            yield from ((entry, ended) for entry in parts.of_error(error))

    def _of_tool(self, message: Message, id: str, call: Json) -> Iterator[Timed]:
        state = inner(call, "state")
        began = parts.seconds(state, "start") or parts.seconds(message.data, "created")
        output = []
        if self._with_outputs and parts.has_ended(call) and "_mem_" not in string(call, "tool"):
            shown = Entry(kind=Kind.OUTPUT, detail=string(state, "output") or string(state, "error"))
            output = [(shown, parts.seconds(state, "end") or began)]
        if "shell" in self.cursor and message.data.get("parentID") == self.cursor["shell"]:
            if self._is_news(message, id):
                yield Entry(kind=Kind.NOTICE, arguments=state.get("input")), began
            yield from output
            return
        if self._is_news(message, id):
            yield from ((entry, began) for entry in parts.of_call(call))
        if parts.has_ended(call) and self._is_news(message, f"{id} ended"):
            yield from output
            yield from (
                (entry, parts.seconds(state, "end") or began)
                for entry in parts.of_result(call, self._about.is_scripted)
            )

    def _title(self) -> Iterator[Timed]:
        title = self._about.title
        if not title.startswith(_UNTITLED) and len(title) != self.cursor.get("title"):
            self.cursor["title"] = len(title)
            yield Entry(kind=Kind.TITLE, text=title), 0.0


def _is_reply(message: Message) -> bool:
    return message.data.get("role") == "assistant"


def _with_origin(entry: Entry, at: float, about: About) -> tuple[Entry, Origin]:
    if entry.path and not (os.path.isabs(entry.path) or entry.path[1:2] == ":"):  # the model may give a relative one
        entry = entry._replace(path=os.path.normpath(os.path.join(about.folder, entry.path)))
    return entry, Origin(at=at, cwd=about.folder, branch="", subagent=False, scripted=about.is_scripted)


def read(transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> Reader:
    return Reader(transcript, cursor, deadline, with_outputs)


def resume_command(transcript: str, session_id: str, folder: str) -> str:
    words = shlex.join(["opencode", "--session", session_id])
    return command_in_folder(words, folder)


def compaction_text(text: str) -> str:
    return text.strip()


def without_worktree(path: str) -> str:
    return path


def lacks_tool(tool: str, transcript: str) -> bool:
    return False
