"""OpenCode as a `Setup`. The command that is written into our plugin stands for its hooks."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.hosts.opencode import configuration, history, jsonc
from engram_hooks.hosts.opencode.configuration import SERVER_KEY
from engram_hooks.hosts.setup import doctor, installer, launching, settings_files
from engram_hooks.hosts.setup.reports import Access, FileChange, Folders, Permission, Status, Wiring, failed
from engram_hooks.hosts.setup.settings_files import TextEdit, listed, lookup, table
from engram_hooks.names import DELETE_TOOL, HOOKS

__all__ = ["after_install", "after_uninstall", "is_wired", "plan_install", "plan_uninstall", "wired_scopes", "wiring"]

_ASKING_KEY = ("permission", history.TOOL_PREFIX + DELETE_TOOL)
_SCHEMA = "https://opencode.ai/config.json"  # OpenCode would write it into a file that lacks it

_COMMAND = r"(?m)^const COMMAND = (\[.*\])$"


def plan_install(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    path = _file_to_edit(configuration.files(scope, folders))
    plugin = _plugin_text(_plugin_command(scope)).encode()
    settings = settings_files.adding(path, *_edits(path, scope))
    return [settings, _plugin_change(configuration.plugin_path(scope, folders), plugin)]


def after_install(scope: str, folders: Folders, tools: Sequence[str], changes: list[FileChange]) -> list[str]:
    remarks = []
    with suppress(InvalidInput, OSError):  # another of its files is broken, which `doctor` reports
        settings = configuration.merged(folders)
        allowed = doctor.of_permissions({tool: permission(settings, tool) for tool in [*tools, DELETE_TOOL]})
        if allowed.status is not Status.OK:
            remarks.append(f"In OpenCode's settings, {allowed.detail}")
    if scope == "project" and not shutil.which("engram-hook"):
        remarks.append("These files are shared, so they need engram-hook on PATH. It is not on yours.")
    return remarks


def plan_uninstall(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    settings = [settings_files.removing(path, *_edits(path, scope)) for path in configuration.files(scope, folders)]
    return [_plugin_change(configuration.plugin_path(scope, folders), None), *settings]


def after_uninstall(scope: str, folders: Folders, changes: list[FileChange]) -> list[str]:
    plugins = os.path.dirname(configuration.plugin_path(scope, folders))
    with suppress(OSError):  # each goes only if it is empty
        os.rmdir(plugins)
        os.rmdir(os.path.dirname(plugins))
    return []


def is_wired(folders: Folders) -> bool:
    with suppress(InvalidInput, OSError):
        return bool(wired_plugins(folders) or table(configuration.merged(folders), *SERVER_KEY))
    return False


def wired_scopes(folders: Folders) -> dict[str, Folders]:
    places = configuration.in_force(folders)
    return {scope: place for scope, place in places if os.path.isfile(configuration.plugin_path(scope, place))}


def _plugin_change(path: str, wanted: bytes | None) -> FileChange:
    return FileChange(path=path, before=settings_files.bytes_of(path), after=wanted)


def _file_to_edit(paths: list[str]) -> str:
    """The file that has our server, or else the strongest that exists."""
    existing = list(filter(os.path.exists, reversed(paths)))
    ours = [path for path in existing if lookup(configuration.read(path), *SERVER_KEY) is not None]
    return [*ours, *existing, paths[0]][0]


def _added(text: str, path: str, scope: str) -> str:
    """What the person has added or chosen stays. So does a `permission` that is one word for every tool."""
    old = jsonc.parse(text, path)
    if not isinstance(old.get("mcp") or {}, dict):
        raise InvalidInput(f"{path}: mcp must be an object.")
    if not text:
        text = jsonc.with_value(text, ["$schema"], _SCHEMA)
    program = ["engram-hook"] if scope == "project" else launching.python_command()
    for name, value in {"type": "local", "command": [*program, "mcp"]}.items():
        if lookup(old, *SERVER_KEY, name) != value:
            text = jsonc.with_value(text, [*SERVER_KEY, name], value)
    if isinstance(old.get("permission", {}), dict) and lookup(old, *_ASKING_KEY) is None:
        text = jsonc.with_value(text, _ASKING_KEY, "ask")
    return text


def _stripped(text: str, path: str) -> str:
    for key in (SERVER_KEY, _ASKING_KEY):
        if lookup(jsonc.parse(text, path), *key) is not None:
            text = jsonc.without(text, key)
    return text


def _edits(path: str, scope: str) -> tuple[TextEdit, TextEdit]:
    return lambda text: _added(text, path, scope), lambda text: _stripped(text, path)


def _plugin_command(scope: str) -> list[str]:
    """A project's file is shared, so it has no path of this machine."""
    return ["engram-hook"] if scope == "project" else launching.hook_command()


def _plugin_text(command: list[str]) -> str:
    with open(os.path.join(os.path.dirname(__file__), "plugin.js"), encoding="utf-8") as file:
        return re.sub(_COMMAND, lambda _: f"const COMMAND = {json.dumps(command)}", file.read())


def _command_in_plugin(plugin: str) -> list[str]:
    """Empty if the text is not our plugin."""
    found = re.search(_COMMAND, plugin)
    try:
        return list(map(str, json.loads(found[1]))) if found else []
    except ValueError:
        return []


def wired_plugins(folders: Folders) -> dict[str, str]:
    """The path of each that OpenCode would load here, with its scope."""
    paths = {configuration.plugin_path(scope, place): scope for scope, place in configuration.in_force(folders)}
    return {path: scope for path, scope in paths.items() if os.path.isfile(path)}


def wiring(folders: Folders, tools: Sequence[str]) -> Wiring:
    settings, plugins = configuration.merged(folders), wired_plugins(folders)
    remedy = f"Run `{installer.command('install', history.HOST, [*plugins.values()][-1] if plugins else 'user')}`."
    commands = {path: _command_in_plugin(settings_files.read_text(path)) for path in plugins}
    if damaged := [path for path, command in commands.items() if not command]:
        return Wiring(findings=[failed("plugin", f"{path} is damaged. {remedy}") for path in damaged])
    hooks = {
        hook: [_entry([*command, hook, f"--host={history.HOST}"]) for command in commands.values()] for hook in HOOKS
    }
    server = table(settings, *configuration.SERVER_KEY)
    command = listed(server, "command")
    return Wiring(
        hooks=hooks,
        route=" and ".join(plugins),
        only_in=[] if "user" in plugins.values() else [folders.current],
        server=_entry(command) | {"env": table(server, "environment")} if command else None,
        why_no_server='its entry has "enabled": false. Remove that.' if server.get("enabled") is False else "",
        permissions={tool: permission(settings, tool) for tool in tools},
        remedy=remedy,
        since=settings_files.wired_at(plugins),
    )


def _entry(command: Sequence[object]) -> Json:
    return {"command": command[0], "args": list(command[1:])}


def permission(settings: Json, tool: str) -> Permission:
    rules = f'"{history.TOOL_PREFIX}mem_*": "allow", "{history.TOOL_PREFIX}{DELETE_TOOL}": "ask"'
    access = {"deny": Access.HIDDEN, "ask": Access.ASKS}.get(configuration.permission(settings, tool), Access.RUNS)
    advice = f'Look under "tools", and make "permission" an object that ends with {rules}.'
    return Permission(access=access, advice=advice)
