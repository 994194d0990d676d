"""The protocol's revisions.

Up to 2025 a client introduces itself once, in `initialize`, and the server sends it a dialog as a request. From
2026-07-28 each request carries the introduction, and a call that needs a dialog returns it, and is made again with the
answer.
"""

import os
from typing import NamedTuple

from engram_hooks import __version__, hosts
from engram_hooks.files import Json
from engram_hooks.hosts.json_lines import inner, string
from engram_hooks.mcp.definitions import Answer
from engram_hooks.mcp.transport import INVALID_PARAMS, ProtocolError
from engram_hooks.names import SERVER

STATELESS = "2026-07-28"
WITH_A_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
SUPPORTED = (STATELESS, *WITH_A_HANDSHAKE)
SERVER_INFO = {"name": SERVER, "version": __version__}
_META = "io.modelcontextprotocol/"
_UNSUPPORTED_REVISION = -32022
_CACHEABLE = ("server/discover", "tools/list", "prompts/list")
_DIALOG = "dialog"
_MOST_SHOWN = 16


class Client(NamedTuple):
    host: str = hosts.UNKNOWN
    has_dialogs: bool = False
    is_stateless: bool = False
    can_end_turn: bool = False  # by a tool's result


def introduced(info: Json, capabilities: Json) -> Client:
    dialogs = capabilities.get("elicitation")
    has_forms = isinstance(dialogs, dict) and (not dialogs or "form" in dialogs)
    host = hosts.of_client(string(info, "name"))
    ending = hosts.turn_ending_of(host)
    can_end_turn = ending is not None and ending.is_honoured_by(string(info, "version"))
    return Client(host=host, has_dialogs=has_forms, can_end_turn=can_end_turn)


def client_in(method: str, params: Json) -> Client | None:
    """None for a request that belongs to the handshake's revisions."""
    meta = inner(params, "_meta")
    revision, capabilities = meta.get(f"{_META}protocolVersion"), meta.get(f"{_META}clientCapabilities")
    if method == "initialize" or (method != "server/discover" and (revision is None or revision in WITH_A_HANDSHAKE)):
        return None
    if isinstance(revision, str) and revision not in SUPPORTED:
        data = {"supported": SUPPORTED, "requested": revision}
        raise ProtocolError(_UNSUPPORTED_REVISION, "Unsupported protocol version", data=data)
    if not (isinstance(revision, str) and isinstance(capabilities, dict)):
        raise ProtocolError(INVALID_PARAMS, f"_meta needs {_META}protocolVersion and {_META}clientCapabilities.")
    return introduced(inner(meta, f"{_META}clientInfo"), capabilities)._replace(is_stateless=True)


def stateless_result(method: str, result: Json) -> Json:
    """Nothing may be cached, since a server that stands by offers no tools."""
    result = {"resultType": "complete", "_meta": {f"{_META}serverInfo": SERVER_INFO}} | result
    if method in _CACHEABLE:
        result |= {"ttlMs": 0, "cacheScope": "private"}
    return result


def answer_in(result: Json) -> Answer:
    return {"accept": Answer.YES, "decline": Answer.NO}.get(string(result, "action"), Answer.NONE)


class ReturnedDialogs:
    """An answer counts once, and only for the very dialog that was returned, which `requestState` names."""

    def __init__(self) -> None:
        self._shown: dict[str, Json] = {}

    def returning(self, dialog: Json) -> Json:
        """The call's result."""
        state = os.urandom(16).hex()
        self._shown[state] = dialog
        if len(self._shown) > _MOST_SHOWN:
            del self._shown[next(iter(self._shown))]
        request = {"method": "elicitation/create", "params": {"mode": "form"} | dialog}
        return {"resultType": "input_required", "inputRequests": {_DIALOG: request}, "requestState": state}

    def answer_to(self, dialog: Json, call: Json) -> Answer | None:
        """None if the person has yet to be asked this."""
        response = inner(call.get("inputResponses"), _DIALOG)
        if self._shown.pop(string(call, "requestState"), None) == dialog and response:
            return answer_in(response)
        return None
