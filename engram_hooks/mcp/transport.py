"""JSON-RPC over standard input and output, one message a line.

The server's start is part of every session's, and the official SDK takes over a second to import, hence this small
transport. Requests are answered one at a time. A thread reads ahead, so that a cancellation is known while its request
is still being worked on.
"""

import json
import sys
import threading
from collections.abc import Iterator
from queue import Queue

from engram_hooks.files import Json
from engram_hooks.hosts.json_lines import inner
from engram_hooks.text.limits import MESSAGE_BYTES

PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
INTERNAL_ERROR = -32603
CANCELLED = "notifications/cancelled"
_SKIPPED_AT_ONCE = 1 << 20
_HEAD = 200
_MOST_READ_AHEAD = 64


class ProtocolError(Exception):
    """It is answered with a JSON-RPC error."""

    def __init__(self, code: int, message: str, *, id: object = None, data: Json | None = None) -> None:
        self.id, self.error = id, {"code": code, "message": message} | ({"data": data} if data else {})


class Inbox:
    def __init__(self) -> None:
        self._messages: Queue[object] = Queue(_MOST_READ_AHEAD)
        self._cancellations: list[object] = []  # the ids in those that have been read and not yet taken
        self.is_closed = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        try:
            for message in map(_parsed, _lines()):
                self._cancellations += cancelled_by(message)
                self._messages.put(message)
        finally:
            self._messages.put(EOFError())

    def take(self) -> object:
        """The next message, or the `ProtocolError` of a line that is none. Raises EOFError at the input's end."""
        message = EOFError() if self.is_closed else self._messages.get()
        if isinstance(message, EOFError):
            self.is_closed = True
            raise message
        for id in cancelled_by(message):
            self._cancellations.remove(id)
        return message

    def is_cancelled(self, id: object) -> bool:
        """By a message that came after the last one taken."""
        return id in self._cancellations


def cancelled_by(message: object) -> list[object]:
    """The id of the request, if the message is a cancellation."""
    if isinstance(message, dict) and message.get("method") == CANCELLED:
        id = inner(message, "params").get("requestId")
        return [id] if isinstance(id, str | int) else []
    return []


def _lines() -> Iterator[bytes]:
    while line := sys.stdin.buffer.readline(MESSAGE_BYTES + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):  # too long: skip to its end without keeping it
            rest = sys.stdin.buffer.readline(_SKIPPED_AT_ONCE)
        if line.strip():
            yield line


def _parsed(line: bytes) -> object:
    if len(line) > MESSAGE_BYTES + 1:
        return ProtocolError(INVALID_REQUEST, "The request is over the limit of 32 MB.", id=_leading_id(line))
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return ProtocolError(PARSE_ERROR, "The line is not valid JSON in UTF-8.")


def _leading_id(line: bytes) -> int | None:
    """The id of a request too long to parse, if it comes before the parameters, so that its caller need not wait."""
    digits = line[:_HEAD].partition(b'"params"')[0].partition(b'"id":')[2].split(b",")[0].strip()
    return int(digits) if digits.isdigit() else None


def send(message: object) -> None:
    sys.stdout.buffer.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
    sys.stdout.buffer.flush()
