"""Codex's `Wiring`, with the finding on whether the person has reviewed the hooks."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence

from engram_hooks import __version__
from engram_hooks.files import Json
from engram_hooks.hosts.codex import configuration, locations
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.json_lines import blocks, parsed, string
from engram_hooks.hosts.setup import installer, settings_files, wired_hooks
from engram_hooks.hosts.setup.reports import Access, Finding, Folders, Permission, Wiring, failed, ok, warning
from engram_hooks.hosts.setup.settings_files import listed, lookup, table
from engram_hooks.names import DELETE_TOOL, SERVER

REVIEW = 'Start `codex`, and trust them under "Hooks need review", or in /hooks.'
CURE = installer.command("install", locations.HOST)
_PATIENCE = 15  # seconds
_QUIET = ("-c", "analytics.enabled=false", "-c", "features.plugins=false")  # nothing that would use the network


def hooks_path() -> str:
    return locations.in_home("hooks.json")


def our_hooks(settings: Json) -> dict[str, list[Json]]:
    """By command."""
    return {
        command: list(filter(wired_hooks.is_ours, wired_hooks.hooks_of(settings, event)))
        for command, event in EVENTS.items()
    }


def wiring(folders: Folders, tools: Sequence[str]) -> Wiring:
    settings = settings_files.read(hooks_path())
    server = configuration.server([folders.repository, folders.current])
    wired = {command: list(map(_as_run, hooks)) for command, hooks in our_hooks(settings).items()}
    review = [_review(folders.current)] if any(wired.values()) else []
    return Wiring(
        findings=review + _leftover_plugin(),
        hooks=wired,
        route=hooks_path(),
        server=server,
        permissions={tool: _permission(server, tool) for tool in tools},
        remedy=f"Run `{CURE}`.",
        since=max(settings_files.wired_at([hooks_path()]), _reviewed_at()),
    )


def _reviewed_at() -> float:
    """At the latest. Codex keeps the review in this file, and runs no hook before it."""
    return os.path.getmtime(configuration.path()) if os.path.exists(configuration.path()) else 0.0


def _leftover_plugin() -> list[Finding]:
    plugins = table(configuration.read(configuration.path()), "plugins")
    ours = [name for name in plugins if name.startswith(f"{SERVER}@") and lookup(plugins, name, "enabled")]
    return [warning("plugin", f"it does nothing in Codex. Run `codex plugin remove {name}`.") for name in ours]


def _as_run(hook: Json) -> Json:
    """Codex ignores `args`, and on Windows it needs no `sh`."""
    line = wired_hooks.without_guard(string(hook, "command"))
    if sys.platform != "win32":
        return {"command": line}
    if quoted := re.fullmatch(r"'(.*)' ([^']*)", line):  # for PowerShell
        return {"command": quoted[1].replace("''", "'"), "args": quoted[2].split()}
    program, *arguments = [word.strip('"') for word in shlex.split(line, posix=False)]
    return {"command": program, "args": arguments}


def by_place(settings: Json) -> dict[str, object]:
    """Every hook, under the name by which Codex remembers its review: `session_start:0:1`."""
    found = {}
    for event in EVENTS.values():
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", event).lower()
        for group_number, group in enumerate(listed(settings, "hooks", event)):
            for number, hook in enumerate(listed(group, "hooks")):
                found[f"{name}:{group_number}:{number}"] = hook
    return found


def unreviewed_by_the_files() -> list[str]:
    """The places at which a hook of ours has never been trusted, or is turned off."""
    states = table(configuration.read(configuration.path()), "hooks", "state")
    real_path = os.path.join(os.path.realpath(locations.in_home()), "hooks.json")  # Codex may spell it either way
    found = []
    for place, hook in by_place(settings_files.read(hooks_path())).items():
        state = table(states, f"{real_path}:{place}") or table(states, f"{hooks_path()}:{place}")
        if wired_hooks.is_ours(hook) and (not state.get("trusted_hash") or state.get("enabled") is False):
            found.append(place)
    return found


def _review(folder: str) -> Finding:
    known = _hooks_that_codex_loads(folder)
    if known is None:
        skipped = len(unreviewed_by_the_files())
    elif ours := list(filter(wired_hooks.is_ours, known)):
        skipped = sum(hook.get("trustStatus") not in ("trusted", "managed") or not hook.get("enabled") for hook in ours)
    else:
        return failed(
            "review", f"Codex loads none of the hooks. See that {configuration.path()} does not turn hooks off."
        )
    if skipped:
        return failed("review", f"Codex skips {skipped} of the hooks, as unreviewed or turned off. {REVIEW}")
    if known is None:
        return warning(
            "review", "the hooks were reviewed, but `codex` is not on PATH to say if they have changed since."
        )
    return ok("review", "Codex trusts the hooks")


def _hooks_that_codex_loads(folder: str) -> list[Json] | None:
    """Only Codex can tell that a reviewed hook has changed since. None when it is not on PATH, or does not say."""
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


def _permission(server: Json, tool: str) -> Permission:
    """With no approval setting, Codex goes by a tool's annotations, and asks only for one that destroys."""
    where = f"in its table in {configuration.path()}"
    if setting := configuration.setting_that_hides(server, tool):
        return Permission(access=Access.HIDDEN, advice=f"That is because of {setting} {where}. Remove that.")
    mode = lookup(server, "tools", tool, "approval_mode") or server.get("default_tools_approval_mode") or "auto"
    if mode == "approve" or (mode == "auto" and tool != DELETE_TOOL):
        return Permission(access=Access.RUNS, advice=f'Set tools.{tool}.approval_mode = "prompt" {where}.')
    return Permission(access=Access.ASKS, advice=f'Remove the approval mode "{mode}" {where}.')
