"""Reading a transcript from where the last read stopped.

Memory use is one line, plus a bounded number of tool calls that await their results. Most bytes
are in records that do not matter, so a line is parsed only when a look at its head cannot rule it out.
"""

import os
import shlex
from collections.abc import Iterator

from engram_hooks.files import Json, command_in_folder, listing
from engram_hooks.hosts.claude import environment, messages, offered_tools, prompts
from engram_hooks.hosts.claude.environment import locate, subagent_transcripts, without_worktree
from engram_hooks.hosts.entries import Entry, Kind, Origin
from engram_hooks.hosts.json_lines import (
    Lines,
    blocks,
    first_record,
    inner,
    latest_with,
    moment,
    parsed,
    place_of,
    records,
    string,
    text_at,
    text_of,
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


_MOST_PENDING = 64
_MOST_QUEUED = 16
_HEAD = 700
_BOOKKEEPING = (
    "summary", "system", "progress", "attachment", "file-history", "queue-operation", "last-prompt", "api-request",
    "agent-", "pr-link", "mode", "relocated",
)  # fmt: skip
# For the transcripts of clients that named no entry point.
_CI_FOLDERS = ("/home/runner/work/", "/Users/runner/work/", "/github/workspace", "/builds/")
_RESULT = (b'{"role":"user","content":[{"tool_use_id"', b'{"role":"user","content":[{"type":"tool_result"')


def past_sessions() -> dict[str, list[str]]:
    """An older client wrote a subagent's transcript beside its parent's, as `agent-ID.jsonl`."""
    folders = listing(os.path.join(environment.config_folder(), "projects"))
    paths = [path for folder in folders for path in listing(folder) if path.endswith(".jsonl") and os.path.isfile(path)]
    found: dict[str, list[str]] = {}
    subagents = []
    for path in sorted(paths, key=os.path.getmtime):
        id = os.path.basename(path).removesuffix(".jsonl")
        if id.startswith("agent-") and (parent := string(first_record(path), "sessionId")):
            subagents.append((parent, path))
        else:
            found[id] = [path]
    for parent, path in subagents:
        if parent in found:
            found[parent].append(path)
    return found


def has_conversation(path: str) -> bool:
    """A session that only ran the client's own commands has `user` records, which are understood to be no request."""
    for record in records(path):
        kind, message = string(record, "type"), record.get("message")
        is_understood = kind in ("user", "assistant") and text_of(message)
        if not (is_understood or kind.startswith(_BOOKKEEPING) or kind.endswith(("-title", "-mode"))):
            return True
    return False


class Reader:
    """Iterates over the entries after `cursor`, which it moves along. `cursor` is JSON, and holds no text."""

    def __init__(self, path: str, cursor: Json, deadline: float = float("inf"), with_outputs: bool = False) -> None:
        self._with_outputs = with_outputs
        self.cursor, self._lines = cursor, Lines(path, cursor, deadline)
        self._calls: dict[str, tuple[Json, float]] = {}  # the pending calls that this read saw, with their times

    @property
    def restarted(self) -> bool:
        return self._lines.restarted

    @property
    def finished(self) -> bool:
        return self._lines.finished

    @property
    def _pending(self) -> dict[str, int]:
        """Each call's offset."""
        pending: dict[str, int] = self.cursor.setdefault("pending", {})
        return pending

    def __iter__(self) -> Iterator[tuple[Entry, Origin]]:
        for line, offset in self._lines:
            if self._may_matter(line):
                yield from self._read(line, offset)

    def _may_matter(self, line: bytes) -> bool:
        # Quotes inside JSON strings are escaped, so these can only match structure.
        head, _, message = line[:_HEAD].partition(b'"message":')
        if b'"type":"progress"' in head or head.startswith((b'{"type":"api-request', b'{"type":"file-history')):
            return False
        if b'"attachment":{"type"' in head:
            return b"hook_additional_context" in head or b"queued_command" in head or b"deferred_tools_delta" in head
        if message.startswith(_RESULT) and not self._with_outputs:
            return any(id.encode(errors="replace") in line for id in self._pending) or b'"is_error":true' in line
        return True

    def _read(self, line: bytes, offset: int) -> Iterator[tuple[Entry, Origin]]:
        record = parsed(line)
        kind, content = record.get("type"), blocks(record.get("message"))
        found: list[Entry | None] = []
        if kind == "user" and (results := [block for block in content if block.get("type") == "tool_result"]):
            for result in results:
                call, began = self._answered(string(result, "tool_use_id"))
                if self._with_outputs and not environment.own_tool(string(call, "name")):
                    found.append(Entry(kind=Kind.OUTPUT, detail=text_of(result)))
                found += messages.of_result(call, result, inner(record, "toolUseResult"), began, string(record, "cwd"))
        elif kind == "queue-operation":
            found.append(self._queue(record, offset))
        else:
            is_command = kind == "user" and b"<command-name>" in line
            is_local = is_command and b"<local-command-std" in self._lines.at(offset + len(line))
            found.append(entry := messages.of_record(record, is_local))
            if entry and entry.kind is Kind.REQUEST and kind == "user":
                found += messages.of_handed_plan(record)
        if kind == "assistant":
            for call in (block for block in content if block.get("type") == "tool_use"):
                found.append(messages.of_call(call, string(record, "cwd")))
                if messages.needs_result(call):
                    self._await(call, offset, moment(record))
        if any(found):
            cwd, entrypoint = string(record, "cwd"), string(record, "entrypoint")
            origin = Origin(
                at=moment(record),
                cwd=cwd,
                branch=string(record, "gitBranch"),
                subagent=bool(record.get("isSidechain")),
                scripted=environment.is_scripted(entrypoint) or cwd.startswith(_CI_FOLDERS),
            )
            yield from ((entry, origin) for entry in found if entry)

    def _await(self, call: Json, offset: int, at: float) -> None:
        id = string(call, "id")
        self._pending[id], self._calls[id] = offset, (call, at)
        if len(self._pending) > _MOST_PENDING:
            oldest = next(iter(self._pending))
            del self._pending[oldest]
            self._calls.pop(oldest, None)

    def _answered(self, id: str) -> tuple[Json, float]:
        """The pending call that has this id, and its time."""
        offset = self._pending.pop(id, None)
        if offset is None:
            return {}, 0.0
        if id in self._calls:
            return self._calls.pop(id)
        record = parsed(self._lines.at(offset))
        return next((call for call in blocks(record.get("message")) if call.get("id") == id), {}), moment(record)

    def _queue(self, record: Json, offset: int) -> Entry | None:
        """Some clients leave no other trace of a prompt that the model was handed in mid-turn.

        A `remove` does not say what it removes. Notices are queued too, and some never leave the queue, so only what
        the person typed is kept here. A prompt that is dequeued becomes a `user` record instead.
        """
        operation = string(record, "operation")
        if operation == "enqueue" and messages.is_typed(record.get("content")):
            self.cursor["queued"] = [*self.cursor.get("queued", ()), offset][-_MOST_QUEUED:]
        elif operation == "popAll":  # the person took it back to edit it
            self.cursor.pop("queued", None)
        elif operation in ("dequeue", "remove") and self.cursor.get("queued"):
            oldest, *self.cursor["queued"] = self.cursor["queued"]
            if operation == "remove":
                return messages.of_queued({}, parsed(self._lines.at(oldest)).get("content"))
        return None


def size(transcript: str) -> int:
    return os.path.getsize(transcript)


def last_written(transcript: str) -> float:
    return os.path.getmtime(transcript)


def read(transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> Reader:
    return Reader(transcript, cursor, deadline, with_outputs)


def resume_command(transcript: str, session_id: str, folder: str) -> str:
    words = shlex.join(["claude", "--resume", session_id])
    settings = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    if os.path.realpath(settings) != os.path.realpath(environment.default_config_folder()):
        words = f"CLAUDE_CONFIG_DIR={shlex.quote(settings)} {words}"
    return command_in_folder(words, _folder_to_resume_in(transcript))


def _folder_to_resume_in(transcript: str) -> str:
    """Where the session began, unless a worktree or the person's /cd has moved it. Its folder's name says which."""
    first = next(filter(None, (string(record, "cwd") for record in records(transcript))), "")
    name = os.path.basename(os.path.dirname(transcript))
    if environment.as_a_folder_name(first) == name:
        return first
    later = (string(record, "cwd") for record in latest_with(transcript, b'"cwd":'))
    return next((folder for folder in later if environment.as_a_folder_name(folder) == name), first)


def compaction_text(text: str) -> str:
    return prompts.compacted_text(prompts.summary_part(text))


def lacks_tool(tool: str, transcript: str) -> bool:
    return offered_tools.lacks(tool, locate(transcript))
