"""Running hooks and the server as a host would, with payloads like its own. For debugging runs, `doctor` and `demo`."""

import json
import os
import subprocess

from engram_hooks.errors import EngramError
from engram_hooks.files import Json
from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import launching
from engram_hooks.names import SUMMARY_TOOL
from engram_hooks.text.strings import one_line

_OWN_NAME = {"name": "engram-hook", "version": "0"}


def sample_payload(command: str, session_id: str, cwd: str, transcript: str = "", text: str = "") -> Json:
    """`text` is the prompt, the answer or the summary."""
    particular: dict[str, Json] = {
        "session-start": {"source": "startup"},
        "user-prompt": {"prompt": text or "What did we do last time?"},
        "pre-tool-use": {"tool_name": TOOL_PREFIX + SUMMARY_TOOL, "tool_input": {}},
        "subagent-start": {"agent_id": "a1", "agent_type": "Explore"},
        "stop": {"stop_hook_active": False, "last_assistant_message": text},
        "pre-compact": {"trigger": "manual"},
        "post-compact": {"compact_summary": f"<summary>{text or 'An example summary.'}</summary>"},
        "session-end": {"reason": "prompt_input_exit"},
    }
    common = {"session_id": session_id, "transcript_path": transcript, "cwd": cwd}
    return common | {"hook_event_name": EVENTS[command]} | particular[command]


class NoShell(EngramError):
    """Installing again would not help."""


def _run(entry: Json, given: str, folder: str, settings: dict[str, str]) -> str:
    """With `args` the command runs as it is, and without them through a shell."""
    if isinstance(entry.get("args"), list):
        command = [str(entry.get("command")), *map(str, entry["args"])]
    elif shell := launching.shell():
        command = [shell, "-c", str(entry.get("command"))]
    else:
        raise NoShell(f"the command {launching.NO_SHELL}")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ENGRAM_HOOKS_", "CLAUDE"))}
    try:
        done = subprocess.run(
            command,
            input=given.encode(),
            capture_output=True,
            cwd=folder,
            env=inherited | settings,
            timeout=30,
            check=False,
        )
    except OSError as error:
        raise EngramError(f"{command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise EngramError("no answer in 30 seconds") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EngramError(f"exit status {done.returncode}: {one_line(last, limit=200) or 'no message'}")
    return done.stdout.decode(errors="replace")


def hook(entry: Json, payload: Json, folder: str, settings: dict[str, str]) -> str:
    return _run(entry, json.dumps(payload), folder, settings).strip()


def server(
    entry: Json, method: str, params: Json, folder: str, settings: dict[str, str], client: Json = _OWN_NAME
) -> Json:
    """The result of one request, after a handshake."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    given = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    try:
        _, answer = _run({"args": []} | entry, given, folder, settings).splitlines()
        return dict(json.loads(answer)["result"])
    except (ValueError, KeyError, TypeError):
        raise EngramError(f"it did not complete the handshake, or did not answer {method}") from None
