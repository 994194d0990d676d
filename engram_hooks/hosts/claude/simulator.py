"""Playing Claude Code's part in a session: writing its transcript, and running the real hooks and server."""

import json
import os

from engram_hooks.files import Json
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.hosts.setup import launching, probes

_CLIENT = {"name": "claude-code", "version": "2.1.358"}


class Simulator:
    def __init__(self, session_id: str, folder: str, scratch: str) -> None:
        self._id, self._folder = session_id, folder
        self._transcript = os.path.join(scratch, f"{session_id}.jsonl")
        self._settings = {"ENGRAM_HOOKS_HOME": os.path.join(scratch, "data")}

    def hook(self, command: str, text: str = "") -> str:
        """What the hook tells the model, or else the user."""
        payload = probes.sample_payload(command, self._id, self._folder, self._transcript, text)
        reply = json.loads(probes.hook(_entry(command), payload, self._folder, self._settings) or "{}")
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext") or reply.get("systemMessage", ""))

    def answer_and_call(self, answer: str, tool: str, **arguments: object) -> tuple[str, bool]:
        """One reply with an answer and a call. Returns the result's text, and whether the result ends the turn."""
        id = os.urandom(8).hex()
        use = {"type": "tool_use", "id": id, "name": TOOL_PREFIX + tool, "input": arguments}
        self._record("assistant", [{"type": "text", "text": answer}, use], stop_reason="tool_use")
        call = {"name": tool, "arguments": arguments | {"session_id": self._id}, "_meta": {"claudecode/toolUseId": id}}
        result = probes.server(_entry("mcp"), "tools/call", call, self._folder, self._settings, _CLIENT)
        text = str(result["content"][0]["text"])
        self._record("user", [{"type": "tool_result", "tool_use_id": id, "content": text}])
        return text, bool(result.get("_meta", {}).get("claude/endTurn"))

    def ask(self, prompt: str) -> str:
        told = self.hook("user-prompt", prompt)
        self._record("user", prompt)
        return told

    def say(self, text: str) -> None:
        self._record("assistant", [{"type": "text", "text": text}])

    def wrote(self, path: str) -> None:
        self._use("Write", {"file_path": path}, {})

    def ran(self, command: str, output: str, failed: bool = False) -> None:
        self._use("Bash", {"command": command}, {"content": output, "is_error": failed})

    def _use(self, tool: str, arguments: Json, result: Json) -> None:
        id = os.urandom(8).hex()
        self._record("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        self._record("user", [{"type": "tool_result", "tool_use_id": id} | result])

    def _record(self, role: str, content: object, **more: str) -> None:
        uuid = os.urandom(8).hex()
        message = {"role": role, "content": content, "id": uuid, **more}
        record = {"isSidechain": False, "type": role, "uuid": uuid, "message": message}
        with open(self._transcript, "a", encoding="utf-8") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")


def _entry(command: str) -> Json:
    program, *arguments = launching.this_copy_command()
    return {"command": program, "args": [*arguments, command]}
