"""The MCP server. The store is not needed until the first call, so it starts whatever state that is in.

Once the client has the list of tools, a thread loads what the calls need. So the client's start waits for none of it.
"""

import os
import re
import threading
from contextlib import suppress
from importlib import import_module

from engram_hooks import config, hosts, installation
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.hosts.json_lines import inner
from engram_hooks.mcp import revisions, transport
from engram_hooks.mcp.definitions import PROMPTS, RECONNECT, TOOLS, Answer, instructions
from engram_hooks.mcp.revisions import Client
from engram_hooks.mcp.transport import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, NO_METHOD, ProtocolError
from engram_hooks.store.folder import model_folder


def serve(standing_by: bool = False) -> None:
    """Until the input closes. A server that is `standing_by` offers nothing, because another does."""
    server = _Server(is_offering=not (standing_by or config.switched_off()))
    with suppress(BrokenPipeError, KeyboardInterrupt, EOFError):
        while True:
            server.answer_one_message()
            if server.has_begun_work:
                server.background.work()
    os._exit(0)  # every reply is flushed, and a background thread can abort if the interpreter shuts down under it


class _OpenDialog:
    def __init__(self, id: str, call: object) -> None:
        self.id = id
        self.call = call  # the id of the call that waits for it
        self.answer: Answer | None = None


class _Server:
    def __init__(self, is_offering: bool) -> None:
        self._is_offering = is_offering
        self.has_begun_work = False  # the client has its tools, so slow work no longer delays its start
        self.background = _Background()
        self._inbox = transport.Inbox()
        self._client = Client()  # as `initialize` introduced it
        self._returned = revisions.ReturnedDialogs()
        self._dialog: _OpenDialog | None = None
        self._dialogs_opened = 0
        self._abandoned: list[object] = []  # the call that was cancelled while its dialog was open

    def answer_one_message(self) -> None:
        message = self._inbox.take()
        reply: object
        if isinstance(message, list) and message:
            reply = [each for item in message if (each := self._answer(item))]
        else:
            reply = self._answer(message)
        if reply:
            transport.send(reply)

    def _answer(self, message: object) -> Json | None:
        if isinstance(message, ProtocolError):
            which = {} if message.id is None else {"id": message.id}  # MCP, unlike JSON-RPC, allows no null there
            return {"jsonrpc": "2.0", **which, "error": message.error}
        if not isinstance(message, dict):
            return self._answer(ProtocolError(INVALID_REQUEST, "A request must be an object."))
        id, method = message.get("id"), message.get("method")
        if "result" in message or "error" in message or ("id" not in message and isinstance(method, str)):
            self._settle_dialog(message)
            return None
        if not isinstance(id, str | int):
            return self._answer(ProtocolError(INVALID_REQUEST, "A request needs an id."))
        if self._is_cancelled(id):
            return None
        try:
            outcome = {"result": self._result(id, method, message.get("params") or {})}
        except ProtocolError as error:
            outcome = {"error": error.error}
        return None if self._is_cancelled(id) else {"jsonrpc": "2.0", "id": id} | outcome

    def _is_cancelled(self, id: object) -> bool:
        if id in self._abandoned:
            self._abandoned.remove(id)
            return True
        return self._inbox.is_cancelled(id)

    def _result(self, id: object, method: object, params: object) -> Json:
        if not isinstance(method, str):
            raise ProtocolError(INVALID_REQUEST, "A request needs a method.")
        if not isinstance(params, dict):
            raise ProtocolError(INVALID_PARAMS, "params must be an object.")
        if client := revisions.client_in(method, params):
            return revisions.stateless_result(method, self._run(id, method, params, client))
        return self._run(id, method, params, self._client)

    def _run(self, id: object, method: str, params: Json, client: Client) -> Json:
        if method == "server/discover":
            return self._introduction(client) | {"supportedVersions": revisions.SUPPORTED}
        if method == "initialize":
            return self._initialize(params)
        if method == "ping" and not client.is_stateless:
            return {}
        self.has_begun_work |= self._is_offering and method.startswith("tools/")
        if method == "tools/list":
            return {"tools": TOOLS if self._is_offering else []}
        if method == "prompts/list":
            return {"prompts": PROMPTS if self._is_offering else []}
        if method == "tools/call":
            return self._call(id, params, client)
        if method == "prompts/get":
            if not self.background.try_to_import("prompts"):
                raise ProtocolError(INTERNAL_ERROR, RECONNECT)
            from engram_hooks.mcp import prompts

            text = prompts.text(_named(PROMPTS, "prompt", params)["name"], inner(params, "arguments"), client.host)
            return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
        raise ProtocolError(NO_METHOD, "Method not found.")

    def _introduction(self, client: Client) -> Json:
        introduction: Json = {"capabilities": {"tools": {}, "prompts": {}}}
        if self._is_offering:
            introduction["instructions"] = instructions(client.can_end_turn)
        return introduction

    def _initialize(self, params: Json) -> Json:
        self._client = revisions.introduced(inner(params, "clientInfo"), inner(params, "capabilities"))
        revision = params.get("protocolVersion")
        if revision not in revisions.WITH_A_HANDSHAKE:
            revision = revisions.WITH_A_HANDSHAKE[0]
        return self._introduction(self._client) | {"protocolVersion": revision, "serverInfo": revisions.SERVER_INFO}

    def _call(self, id: object, params: Json, client: Client) -> Json:
        if not self.background.try_to_import("tools"):
            return {"content": [{"type": "text", "text": RECONNECT}], "isError": True}
        from engram_hooks.mcp import tools

        host, unanswered = hosts.get(client.host), []

        def ask(dialog: Json) -> Answer:
            if not client.has_dialogs:
                return Answer.NONE
            dialog = host.dialog(dialog)
            if not client.is_stateless:
                return self._wait_for_an_answer(id, dialog)
            answer = self._returned.answer_to(dialog, params)
            if answer is None:
                unanswered.append(dialog)
            return answer or Answer.NONE

        arguments = params.get("arguments") or {}
        if isinstance(arguments, dict):  # what the host says of the caller outranks what the model says
            arguments |= host.stamp(params)
        reply = tools.call(_named(TOOLS, "tool", params), arguments, ask, client.host)
        if unanswered:
            return self._returned.returning(unanswered[0])
        result: Json = {"content": [{"type": "text", "text": reply.text}], "isError": reply.is_error}
        if reply.may_end_turn and client.can_end_turn and (flags := tools.ending_flags(params, arguments, client.host)):
            result["_meta"] = flags
        return result

    def _wait_for_an_answer(self, call: object, dialog: Json) -> Answer:
        """Other requests, such as a subagent's, are answered while the dialog is open."""
        if self._dialog:
            raise InvalidInput("Another dialog is open. Call again when the user has answered it.")
        self._dialogs_opened += 1
        self._dialog = opened = _OpenDialog(id=f"dialog-{self._dialogs_opened}", call=call)
        transport.send({"jsonrpc": "2.0", "id": opened.id, "method": "elicitation/create", "params": dialog})
        with suppress(EOFError):
            while opened.answer is None:
                self.answer_one_message()
        self._dialog = None
        return opened.answer or Answer.NONE

    def _settle_dialog(self, message: Json) -> None:
        """If the message answers it, or cancels the call that waits for it."""
        if self._dialog is None:
            return
        if message.get("id") == self._dialog.id:
            self._dialog.answer = revisions.answer_in(inner(message, "result"))
        elif self._dialog.call in transport.cancelled_by(message):
            transport.send({"jsonrpc": "2.0", "method": transport.CANCELLED, "params": {"requestId": self._dialog.id}})
            self._dialog.answer = Answer.NONE
            self._abandoned.append(self._dialog.call)


def _named(offered: list[Json], kind: str, params: Json) -> Json:
    for each in offered:
        if each["name"] == params.get("name"):
            return each
    raise ProtocolError(INVALID_PARAMS, f"Unknown {kind}. Use one of: {', '.join(each['name'] for each in offered)}.")


class _Background:
    def __init__(self) -> None:
        self._loaded: threading.Event | None = None

    def work(self) -> None:
        """After each request."""
        if self._loaded is None:
            self._loaded = threading.Event()
            threading.Thread(target=_prepare, args=[self._loaded], daemon=True).start()
        elif self._loaded.is_set():
            _embed()

    def try_to_import(self, module: str) -> bool:
        """Import this module of `mcp`. False if the package's files no longer fit the code that is running."""
        if self._loaded:
            self._loaded.wait()  # two threads that import the same library can each get a half-loaded one
        installation.allow_libraries()
        try:
            import_module(f"engram_hooks.mcp.{module}")
        except (ImportError, AttributeError) as fault:
            if installation.is_from_an_upgrade(fault):
                return False
            raise
        return True


def _prepare(loaded: threading.Event) -> None:
    with suppress(Exception):  # the first call meets the same fault, and reports it
        try:
            installation.allow_libraries()
            from engram_hooks.library import upkeep
            from engram_hooks.mcp import tools  # noqa: F401
            from engram_hooks.privacy.secrets import RULES

            _embed()
        finally:
            loaded.set()
        for rule in RULES:
            re.compile(rule.pattern)
        upkeep.index_the_queue()


def _embed() -> None:
    if os.path.isdir(model_folder(config.data_home())):
        from engram_hooks.search import meaning

        meaning.work_in_the_background()
