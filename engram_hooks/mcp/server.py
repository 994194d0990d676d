"""JSON-RPC over standard input and output, one message a line.

The server's start is part of every session's, and the official SDK takes over a second to import,
hence this small transport. The store is not needed until the first call, so the server starts and
can explain itself whatever state that is in.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from engram_hooks import __version__, config, hosts
from engram_hooks.errors import InvalidInput
from engram_hooks.mcp.background import Background
from engram_hooks.mcp.definitions import INSTRUCTIONS, PROMPTS, TOOLS, Answer
from engram_hooks.names import SERVER
from engram_hooks.protocol.limits import MESSAGE_BYTES
from engram_hooks.values import Json

PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_SKIPPED_AT_ONCE = 1 << 20
_HEAD = 200
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602


def serve(standing_by: bool = False) -> None:
    """Until the input closes. A server that is `standing_by` offers nothing, because another does."""
    server = _Server(is_offering=not (standing_by or config.switched_off()))
    with suppress(BrokenPipeError, KeyboardInterrupt):
        while server.answer_one_line():
            if server.has_begun_work:
                server.background.work()
    os._exit(0)  # every reply is flushed, and a background thread can abort if the interpreter shuts down under it


class _Server:
    def __init__(self, is_offering: bool) -> None:
        self._is_offering = is_offering
        self.has_begun_work = False  # the client has its tools, so slow work no longer delays its start
        self.background = Background()
        self._lines = _lines()
        self._host = hosts.UNKNOWN
        self._has_dialogs = False
        self._dialogs_opened = 0
        self._waiting_call: object = None  # the id of the call whose dialog is open
        self._answer_given = Answer.NONE

    def answer_one_line(self) -> bool:
        """False once the input has closed."""
        line = next(self._lines, None)
        if line and (reply := self._answer_line(line)):
            _send(reply)
        return line is not None

    def _answer_line(self, line: bytes) -> object:
        if len(line) > MESSAGE_BYTES + 1:
            return _error(_leading_id(line), INVALID_REQUEST, "The request is over the limit of 32 MB.")
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return _error(None, PARSE_ERROR, "The line is not valid JSON in UTF-8.")
        if isinstance(message, list) and message:
            return [reply for item in message if (reply := self._answer(item))]
        return self._answer(message)

    def _answer(self, message: object) -> Json | None:
        if not isinstance(message, dict):
            return _error(None, INVALID_REQUEST, "A request must be an object.")
        id, method, params = message.get("id"), message.get("method"), message.get("params") or {}
        if "result" in message or "error" in message or ("id" not in message and isinstance(method, str)):
            self._settle_dialog(message)
            return None
        if not isinstance(id, str | int):
            return _error(None, INVALID_REQUEST, "A request needs an id.")
        if not isinstance(method, str):
            return _error(id, INVALID_REQUEST, "A request needs a method.")
        if not isinstance(params, dict):
            return _error(id, INVALID_PARAMS, "params must be an object.")
        try:
            result = self._result(id, method, params)
        except InvalidInput as error:
            return _error(id, INVALID_PARAMS, str(error))
        if result is None:  # Claude Code opens with server/discover, and falls back to initialize on this error
            return _error(id, NO_METHOD, "Method not found.")
        return {"jsonrpc": "2.0", "id": id, "result": result}

    def _result(self, id: object, method: str, params: Json) -> Json | None:
        if method == "initialize":
            return self._initialize(params)
        if method == "ping":
            return {}
        self.has_begun_work |= self._is_offering and method.startswith("tools/")
        if method == "tools/list":
            return {"tools": TOOLS if self._is_offering else []}
        if method == "prompts/list":
            return {"prompts": PROMPTS if self._is_offering else []}
        if method == "tools/call":
            self.background.wait_until_loaded()
            from engram_hooks.mcp.tools import call

            tool = _named(TOOLS, "tool", params)
            text, failed = call(tool, self._stamped(params), lambda dialog: self._ask(id, dialog), self._host)
            return {"content": [{"type": "text", "text": text}], "isError": failed}
        if method == "prompts/get":
            self.background.wait_until_loaded()
            from engram_hooks.mcp import prompts

            text = prompts.text(_named(PROMPTS, "prompt", params)["name"], _inner(params, "arguments"))
            return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
        return None

    def _stamped(self, call: Json) -> object:
        """Its arguments. What the host says of the caller outranks what the model says."""
        arguments = call.get("arguments") or {}
        if isinstance(arguments, dict):
            return arguments | hosts.get(self._host).stamp(call)
        return arguments

    def _initialize(self, params: Json) -> Json:
        self._host = hosts.of_client(str(_inner(params, "clientInfo").get("name")))
        dialogs = _inner(params, "capabilities").get("elicitation")
        self._has_dialogs = isinstance(dialogs, dict) and (not dialogs or "form" in dialogs)
        asked = params.get("protocolVersion")
        result: Json = {
            "protocolVersion": asked if asked in PROTOCOLS else PROTOCOLS[0],
            "capabilities": {"tools": {}, "prompts": {}},
            "serverInfo": {"name": SERVER, "version": __version__},
        }
        if self._is_offering:
            result["instructions"] = INSTRUCTIONS
        return result

    def _ask(self, call: object, dialog: Json) -> Answer:
        """Show the person a dialog. Other requests, such as a subagent's, are answered while it is open."""
        if not self._has_dialogs:
            return Answer.NONE
        if self._waiting_call is not None:
            raise InvalidInput("Another dialog is open. Call again when the user has answered it.")
        self._dialogs_opened += 1
        self._waiting_call, self._answer_given = call, Answer.NONE
        dialog = hosts.get(self._host).dialog(dialog)
        _send({"jsonrpc": "2.0", "id": self._dialog_id(), "method": "elicitation/create", "params": dialog})
        while self._waiting_call is not None and self.answer_one_line():
            pass
        return self._answer_given

    def _dialog_id(self) -> str:
        return f"dialog-{self._dialogs_opened}"

    def _settle_dialog(self, message: Json) -> None:
        """If the message answers it, or cancels the call that waits for it."""
        if self._waiting_call is None:
            return
        is_cancelling = message.get("method") == "notifications/cancelled"
        if message.get("id") == self._dialog_id():
            action = str(_inner(message, "result").get("action"))
            self._answer_given = {"accept": Answer.YES, "decline": Answer.NO}.get(action, Answer.NONE)
            self._waiting_call = None
        elif is_cancelling and _inner(message, "params").get("requestId") == self._waiting_call:
            _send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": self._dialog_id()}})
            self._waiting_call = None


def _lines() -> Iterator[bytes]:
    while line := sys.stdin.buffer.readline(MESSAGE_BYTES + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):  # too long: skip to its end without keeping it
            rest = sys.stdin.buffer.readline(_SKIPPED_AT_ONCE)
        if line.strip():
            yield line


def _send(message: object) -> None:
    sys.stdout.buffer.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
    sys.stdout.buffer.flush()


def _leading_id(line: bytes) -> int | None:
    """The id of a request too long to parse, if it comes before the parameters, so that its caller need not wait."""
    digits = line[:_HEAD].partition(b'"params"')[0].partition(b'"id":')[2].split(b",")[0].strip()
    return int(digits) if digits.isdigit() else None


def _inner(message: Json, name: str) -> Json:
    value = message.get(name)
    return value if isinstance(value, dict) else {}


def _named(offered: list[Json], kind: str, params: Json) -> Json:
    for each in offered:
        if each["name"] == params.get("name"):
            return each
    raise InvalidInput(f"Unknown {kind}. Use one of: {', '.join(each['name'] for each in offered)}.")


def _error(id: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}
