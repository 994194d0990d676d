"""Reading a transcript from where the last read stopped.

Memory use is one line, plus a bounded number of tool calls that await their results. Most bytes
are in records that do not matter, so a line is parsed only when a look at its head cannot rule it out.
"""

import json
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase, BufferedReader, FileIO

from engram_hooks.hosts.claude import environment, locations, steps
from engram_hooks.hosts.claude.steps import string
from engram_hooks.steps import Origin, Step
from engram_hooks.values import Json

_MOST_PENDING = 64
_HEAD = 700
_TAIL = 256
_RESULT = (b'{"role":"user","content":[{"tool_use_id"', b'{"role":"user","content":[{"type":"tool_result"')


def past_sessions() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    subagents = []
    for path in locations.every():
        if parent := _parent_session(path):
            subagents.append((parent, path))
        else:
            found[locations.session_id(path)] = [path]
    for parent, path in subagents:
        if parent in found:
            found[parent].append(path)
    return found


def _parent_session(path: str) -> str:
    """For a subagent's transcript that an older client wrote beside its parent's: the parent's id."""
    if locations.session_id(path).startswith("agent-"):
        with suppress(OSError), open(path, "rb") as file:
            return string(_parsed(file.readline()), "sessionId")
    return ""


class Reader:
    """Iterates over the steps after `cursor`, which it moves along. `cursor` is JSON, and holds no text."""

    def __init__(self, path: str, cursor: Json, deadline: float = float("inf")) -> None:
        self.path, self.cursor, self.deadline = path, cursor, deadline
        self.restarted = False  # the file was replaced or cut, and is being read from its start
        self.finished = True
        self._calls: dict[str, Json] = {}

    def __iter__(self) -> Iterator[tuple[Step, Origin]]:
        with BufferedReader(FileIO(self.path), 1 << 16) as file:
            offset = self.cursor.get("offset", 0)
            if offset and self._tail(file, offset) != self.cursor.get("tail"):
                self.cursor.clear()
                offset, self.restarted = 0, True
            self._pending: dict[str, int] = self.cursor.setdefault("pending", {})
            for id, start in self._pending.items():
                file.seek(start)
                calls = steps.blocks(_parsed(file.readline()).get("message"))
                self._calls[id] = next((call for call in calls if call.get("id") == id), {})
            file.seek(offset)
            for count, line in enumerate(file, 1):
                # The last line may be half written. If it parses, only its newline is missing.
                if line[-1] != 10 and not _parsed(line):
                    break
                if self._may_matter(line):
                    yield from self._read(line, offset)
                offset += len(line)
                if count % 64 == 0 and time.monotonic() > self.deadline:
                    self.finished = False
                    break
            self.cursor.update(offset=offset, tail=self._tail(file, offset))

    @staticmethod
    def _tail(file: BufferedIOBase, offset: int) -> int:
        file.seek(max(0, offset - _TAIL))
        return zlib.crc32(file.read(min(offset, _TAIL)))

    def _may_matter(self, line: bytes) -> bool:
        # Quotes inside JSON strings are escaped, so these can only match structure.
        head, _, message = line[:_HEAD].partition(b'"message":')
        if b'"type":"progress"' in head or head.startswith((b'{"type":"api-request', b'{"type":"file-history')):
            return False
        if b'"attachment":{"type"' in head:
            return b"hook_additional_context" in head or b"queued_command" in head
        if message.startswith(_RESULT):
            return any(id.encode(errors="replace") in line for id in self._pending)
        return True

    def _read(self, line: bytes, offset: int) -> Iterator[tuple[Step, Origin]]:
        record = _parsed(line)
        kind, found = record.get("type"), list[Step | None]()
        content = steps.blocks(record.get("message"))
        if kind == "assistant":
            found += steps.of_assistant(record)
            for call in content:
                if call.get("type") == "tool_use" and steps.needs_result(call):
                    self._await(call, offset)
        elif kind == "user" and (results := [block for block in content if block.get("type") == "tool_result"]):
            for result in results:
                id = string(result, "tool_use_id")
                if self._pending.pop(id, None) is not None:
                    found += steps.of_result(self._calls.pop(id), result)
        elif kind == "user":
            found.append(steps.of_user(record))
        elif kind == "attachment":
            found.append(steps.of_attachment(record))
        if any(found):
            origin = Origin(
                at=steps.moment(record),
                cwd=string(record, "cwd"),
                branch=string(record, "gitBranch"),
                subagent=bool(record.get("isSidechain")),
                scripted=environment.is_scripted(string(record, "entrypoint")),
            )
            yield from ((step, origin) for step in found if step)

    def _await(self, call: Json, offset: int) -> None:
        id = string(call, "id")
        self._pending[id], self._calls[id] = offset, call
        if len(self._pending) > _MOST_PENDING:
            oldest = next(iter(self._pending))
            del self._pending[oldest], self._calls[oldest]


def _parsed(line: bytes) -> Json:
    try:
        record = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
