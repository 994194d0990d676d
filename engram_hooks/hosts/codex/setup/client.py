"""Asking the `codex` command which hooks it would run. Only it can tell that a reviewed hook has changed since."""

import json
import shutil
import subprocess
import threading

from engram_hooks import __version__
from engram_hooks.hosts.json_lines import blocks, parsed
from engram_hooks.names import SERVER
from engram_hooks.values import Json

_PATIENCE = 15  # seconds
_QUIET = ("-c", "analytics.enabled=false", "-c", "features.plugins=false")  # nothing that would use the network


def hooks(folder: str) -> list[Json] | None:
    """None when the client is not on PATH, or does not say."""
    if not (program := shutil.which("codex")):
        return None
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": SERVER, "version": __version__}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    try:
        answer = _ask([program, *_QUIET, "app-server"], requests)
    except OSError:
        return None
    return next((blocks(found, "hooks") for found in blocks(answer.get("result"), "data")), None)


def _ask(command: list[str], requests: list[Json]) -> Json:
    """The answer to the last request. The input stays open until then, since its end stops the client."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        assert process.stdin and process.stdout
        timer = threading.Timer(_PATIENCE, process.terminate)
        timer.start()
        try:
            process.stdin.write("".join(json.dumps(request) + "\n" for request in requests).encode())
            process.stdin.flush()
            return next((each for each in map(parsed, process.stdout) if each.get("id") == requests[-1]["id"]), {})
        finally:
            timer.cancel()
            process.terminate()
