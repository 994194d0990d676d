"""OpenCode as a `Setup`."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

from engram_hooks.errors import InvalidInput
from engram_hooks.hosts.opencode import names
from engram_hooks.hosts.opencode.setup import configuration, jsonc, plugin_file
from engram_hooks.hosts.opencode.setup.configuration import SERVER_KEY
from engram_hooks.hosts.opencode.setup.diagnosis import permission, wired_plugins, wiring
from engram_hooks.hosts.reports import FileChange, Folders, Status
from engram_hooks.hosts.setup import doctor, launching, settings_files
from engram_hooks.hosts.setup.documents import lookup, table
from engram_hooks.hosts.setup.settings_files import TextEdit
from engram_hooks.names import DELETE_TOOL

__all__ = ["after_install", "after_uninstall", "is_wired", "plan_install", "plan_uninstall", "wired_scopes", "wiring"]

_ASKING_KEY = ("permission", names.TOOL_PREFIX + DELETE_TOOL)
_SCHEMA = "https://opencode.ai/config.json"  # OpenCode would write it into a file that lacks it


def plan_install(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    path = _file_to_edit(configuration.files(scope, folders))
    plugin = plugin_file.text(plugin_file.command(scope)).encode()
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
