"""Our entries in Claude Code's settings: what they are, and how to add, find and remove them.

These functions work on parsed JSON, and leave everything that is not ours as it is.
"""

import copy
import os
import re
import site
import sys
from collections.abc import Sequence

from engram_hooks import imports
from engram_hooks.errors import InvalidInput
from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.reports import Folders
from engram_hooks.names import SERVER
from engram_hooks.values import Json, Value

TIMEOUT = 10
# Where `install --scope project` leaves a link, so that shared settings find the command with no path of one machine.
LINK_FOLDER = ".local/share/engram-hooks/bin"

_FIND = f'PATH="$PATH:$HOME/{LINK_FOLDER}"; command -v engram-hook >/dev/null'
# For a teammate without the package: a server with no tools, since one that exits is reported at every start.
_EMPTY_SERVER = (
    r"""while read -r line; do printf '%s\n' "$line" | sed -n -e '/"id":/!d' -e h"""
    r""" -e 's/.*"id": *\([^,}]*\).*/{"jsonrpc":"2.0","id":\1,/' -e x"""
    r""" -e '/"initialize"/s/.*/"result":{"protocolVersion":"2025-06-18","capabilities":{},"""
    r""""serverInfo":{"name":"engram-hooks is not installed","version":"0"}}}/'"""
    r""" -e '/^{/s/.*/"error":{"code":-32601,"message":"Method not found"}}/' -e H -e x -e 's/\n//p'; done"""
)
# The package's folder is the first argument. It moves when the environment is rebuilt for a newer Python,
# and then `site` finds the new one.
_START = (
    "import os, sys; folder = sys.argv.pop(1); sys.path.append(folder); "
    "os.path.isdir(folder) or __import__('site').main(); from engram_hooks.__main__ import main; main()"
)
_KIND_NAMES: dict[type, str] = {list: "a list", dict: "an object"}
_COMMANDS = "|".join(names.EVENTS)
_OURS = (
    rf"""(?:(?:^|[\s/\\])engram-hook(?:\.exe)?["']? |-m engram_hooks |engram_hooks\.__main__ .* """
    rf"""|engram[-_]hooks[^/\\]*[/\\]hooks[/\\])"""
    rf"""(?:{_COMMANDS})["']?(?: --[a-z-]+)*$"""
)


class Target(Value):
    """The two files of one scope."""

    scope: str
    settings: str
    servers: str
    servers_key: Sequence[str]


def target(scope: str, folders: Folders) -> Target:
    servers, key = environment.user_servers_file(), ["mcpServers"]
    if scope == "project":
        settings = os.path.join(folders.current, ".claude", "settings.json")
        servers = os.path.join(folders.current, ".mcp.json")
    elif scope == "local":
        settings = os.path.join(folders.current, ".claude", "settings.local.json")
        key = ["projects", folders.repository.replace(os.sep, "/"), "mcpServers"]
    else:
        settings = os.path.join(environment.config_folder(), "settings.json")
    return Target(scope=scope, settings=settings, servers=servers, servers_key=key)


def is_home(folders: Folders) -> bool:
    """Whether this folder's project settings are the user's own."""
    return os.path.realpath(target("project", folders).settings) == os.path.realpath(target("user", folders).settings)


def link_folder() -> str:
    return os.path.join(os.path.expanduser("~"), LINK_FOLDER)


def python_command() -> list[str]:
    """Isolated from the project's files and environment. With the package gone it exits 1, which blocks nothing."""
    in_user_site = site.ENABLE_USER_SITE and _holds_package(site.getusersitepackages())
    return [sys.executable, "-EP" if in_user_site else "-I", "-m", "engram_hooks"]


def _hook_command() -> list[str]:
    """The same with `-S`, since `site` and `-m` together take a tenth of a hook's time."""
    program, isolation, *_ = python_command()
    return [program, isolation, "-S", "-c", _START, imports.OUR_FOLDER]


def _holds_package(folder: str) -> bool:
    return os.path.isdir(folder) and any("engram_hooks" in name for name in os.listdir(folder))


def _hook(scope: str, command: str) -> Json:
    if scope == "project":
        return {"type": "command", "command": f"{_FIND} || exit 0; exec engram-hook {command}", "timeout": TIMEOUT}
    program, *arguments = _hook_command()
    return {"type": "command", "command": program, "args": [*arguments, command], "timeout": TIMEOUT}


def _server(scope: str) -> Json:
    if scope == "project":
        program, *arguments = "sh", "-c", f"{_FIND} && exec engram-hook mcp; {_EMPTY_SERVER}"
    else:
        program, *arguments = *python_command(), "mcp"
    return {"type": "stdio", "command": program, "args": arguments}


def command_line(entry: object) -> str:
    if not isinstance(entry, dict):
        return ""
    return " ".join(map(str, [entry.get("command", ""), *listed(entry, "args")]))


def is_ours(hook: object) -> bool:
    return bool(re.search(_OURS, command_line(hook)))


def _created(document: Json, key: Sequence[str], kind: type) -> Json:
    """The parent of the value at `key`. The value, of this `kind`, and its parents are created if they are missing."""
    *parents, last = key
    for depth, name in enumerate(parents, 1):
        _ensure(document, name, dict, key[:depth])
        document = document[name]
    _ensure(document, last, kind, key)
    return document


def _ensure(parent: Json, name: str, kind: type, key: Sequence[str]) -> None:
    if parent.get(name) is None:
        parent[name] = kind()
    if not isinstance(parent[name], kind):
        raise InvalidInput(f"{'.'.join(key)} must be {_KIND_NAMES[kind]}.")


def lookup(document: object, *key: str) -> object:
    for name in key:
        if not isinstance(document, dict):
            return None
        document = document.get(name)
    return document


def listed(document: object, *key: str) -> list[object]:
    found = lookup(document, *key)
    return found if isinstance(found, list) else []


def hooks_of(settings: Json, event: str) -> list[Json]:
    groups = listed(settings, "hooks", event)
    return [hook for group in groups for hook in listed(group, "hooks") if isinstance(hook, dict)]


def with_hooks(settings: Json, scope: str, allowed: Sequence[str]) -> Json:
    settings = copy.deepcopy(settings)
    for command, event in names.EVENTS.items():
        wanted: Json = {"hooks": [_hook(scope, command)]}
        if command == "pre-tool-use":
            wanted = {"matcher": names.TOOL_MATCHER} | wanted
        events = _created(settings, ["hooks", event], list)
        if wanted not in events[event] or sum(map(is_ours, hooks_of(settings, event))) > 1:
            events[event] = [*_without_our_hooks(events[event]), wanted]
    rules = _created(settings, ["permissions", "allow"], list)["allow"]
    rules += [rule for tool in allowed if (rule := names.TOOL_PREFIX + tool) not in rules]
    if scope == "project" and SERVER not in listed(settings, "enabledMcpjsonServers"):
        _created(settings, ["enabledMcpjsonServers"], list)["enabledMcpjsonServers"].append(SERVER)
    return settings


def _without_our_hooks(groups: list[object]) -> list[object]:
    kept: list[object] = []
    for group in groups:
        theirs = [hook for hook in listed(group, "hooks") if not is_ours(hook)]
        if not isinstance(group, dict) or theirs == listed(group, "hooks"):
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
    return kept


def without_hooks(settings: Json) -> Json:
    settings = copy.deepcopy(settings)
    for event in names.EVENTS.values():
        _replace(settings, ["hooks", event], _without_our_hooks(listed(settings, "hooks", event)))
    rules = listed(settings, "permissions", "allow")
    _replace(settings, ["permissions", "allow"], [r for r in rules if not str(r).startswith(names.TOOL_PREFIX)])
    servers = listed(settings, "enabledMcpjsonServers")
    _replace(settings, ["enabledMcpjsonServers"], [name for name in servers if name != SERVER])
    return settings


def with_server(document: Json, where: Target) -> Json:
    document = copy.deepcopy(document)
    servers = _created(document, [*where.servers_key, SERVER], dict)
    servers[SERVER] |= _server(where.scope)  # an `env` that the user added stays
    return document


def without_server(document: Json, where: Target) -> Json:
    document = copy.deepcopy(document)
    _replace(document, [*where.servers_key, SERVER], {})
    return document


def _replace(document: Json, key: Sequence[str], value: list[object] | Json) -> None:
    """Set a value that exists and differs, and remove whatever that leaves empty."""
    old = lookup(document, *key)
    if type(old) is not type(value) or old == value:
        return
    name, *deeper = key
    if deeper:
        _replace(document[name], deeper, value)
    else:
        document[name] = value
    if not document[name]:
        del document[name]
