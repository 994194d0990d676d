"""JSON-RPC over standard input and output, one message a line.

The server's start is part of every session's, and the official SDK takes over a second to import,
hence this small transport. The store is not touched until the first call, so the server starts and
can explain itself whatever state that is in.
"""

import json
import sys
from collections.abc import Iterator

from engram_hooks import __version__, config
from engram_hooks.mcp.definitions import INSTRUCTIONS, TOOLS
from engram_hooks.names import SERVER
from engram_hooks.protocol.limits import MESSAGE_BYTES
from engram_hooks.values import Json

PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_SKIPPED_AT_ONCE = 1 << 20
_HEAD = 200
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602


def serve(standing_by: bool = False) -> None:
    """Until the input closes. A server that is `standing_by` offers nothing, because another does."""
    tools = [] if standing_by or config.switched_off() else TOOLS
    try:
        for line in _lines():
            if reply := _answer_line(line, tools):
                sys.stdout.buffer.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
                sys.stdout.buffer.flush()
    except (BrokenPipeError, KeyboardInterrupt):
        pass


def _lines() -> Iterator[bytes]:
    while line := sys.stdin.buffer.readline(MESSAGE_BYTES + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):  # too long: skip to its end without keeping it
            rest = sys.stdin.buffer.readline(_SKIPPED_AT_ONCE)
        if line.strip():
            yield line


def _answer_line(line: bytes, tools: list[Json]) -> object:
    if len(line) > MESSAGE_BYTES + 1:
        return _error(_leading_id(line), INVALID_REQUEST, "The request is over the limit of 32 MB.")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return _error(None, PARSE_ERROR, "The line is not valid JSON in UTF-8.")
    if isinstance(message, list) and message:
        return [reply for item in message if (reply := _answer(item, tools))]
    return _answer(message, tools)


def _leading_id(line: bytes) -> int | None:
    """The id of a request too long to parse, if it comes before the parameters, so that its caller need not wait."""
    digits = line[:_HEAD].partition(b'"params"')[0].partition(b'"id":')[2].split(b",")[0].strip()
    return int(digits) if digits.isdigit() else None


def _answer(message: object, tools: list[Json]) -> Json | None:
    if not isinstance(message, dict):
        return _error(None, INVALID_REQUEST, "A request must be an object.")
    id, method, params = message.get("id"), message.get("method"), message.get("params") or {}
    if "result" in message or "error" in message or ("id" not in message and isinstance(method, str)):
        return None
    if not isinstance(id, str | int):
        return _error(None, INVALID_REQUEST, "A request needs an id.")
    if not isinstance(method, str):
        return _error(id, INVALID_REQUEST, "A request needs a method.")
    if not isinstance(params, dict):
        return _error(id, INVALID_PARAMS, "params must be an object.")
    result: Json
    if method == "initialize":
        asked = params.get("protocolVersion")
        result = {
            "protocolVersion": asked if asked in PROTOCOLS else PROTOCOLS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": __version__},
        }
        if tools:
            result["instructions"] = INSTRUCTIONS
    elif method == "ping":
        result = {}
    elif method == "tools/list":
        result = {"tools": tools}
    elif method == "tools/call":
        tool = next((tool for tool in TOOLS if tool["name"] == params.get("name")), None)
        if tool is None:
            return _error(id, INVALID_PARAMS, f"Unknown tool. Use one of: {', '.join(t['name'] for t in TOOLS)}.")
        from engram_hooks.mcp.tools import call

        text, failed = call(tool, params.get("arguments") or {})
        result = {"content": [{"type": "text", "text": text}], "isError": failed}
    else:
        # Claude Code opens with server/discover, and falls back to initialize on this error.
        return _error(id, NO_METHOD, "Method not found.")
    return {"jsonrpc": "2.0", "id": id, "result": result}


def _error(id: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}
