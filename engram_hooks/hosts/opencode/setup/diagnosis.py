"""OpenCode's `Wiring`: the command in our plugin stands for its hooks."""

import os
from collections.abc import Sequence

from engram_hooks.files import Json
from engram_hooks.hosts.opencode import names
from engram_hooks.hosts.opencode.setup import configuration, plugin_file
from engram_hooks.hosts.reports import Access, Folders, Permission, Wiring, failed
from engram_hooks.hosts.setup import installer, settings_files
from engram_hooks.hosts.setup.documents import listed, table
from engram_hooks.names import DELETE_TOOL, HOOKS


def wired_plugins(folders: Folders) -> dict[str, str]:
    """The path of each that OpenCode would load here, with its scope."""
    paths = {configuration.plugin_path(scope, place): scope for scope, place in configuration.in_force(folders)}
    return {path: scope for path, scope in paths.items() if os.path.isfile(path)}


def wiring(folders: Folders, tools: Sequence[str]) -> Wiring:
    settings, plugins = configuration.merged(folders), wired_plugins(folders)
    remedy = f"Run `{installer.command('install', names.HOST, [*plugins.values()][-1] if plugins else 'user')}`."
    commands = {path: plugin_file.command_in(settings_files.read_text(path)) for path in plugins}
    if damaged := [path for path, command in commands.items() if not command]:
        return Wiring(findings=[failed("plugin", f"{path} is damaged. {remedy}") for path in damaged])
    hooks = {
        hook: [_entry([*command, hook, f"--host={names.HOST}"]) for command in commands.values()] for hook in HOOKS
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
    rules = f'"{names.TOOL_PREFIX}mem_*": "allow", "{names.TOOL_PREFIX}{DELETE_TOOL}": "ask"'
    access = {"deny": Access.HIDDEN, "ask": Access.ASKS}.get(configuration.permission(settings, tool), Access.RUNS)
    advice = f'Look under "tools", and make "permission" an object that ends with {rules}.'
    return Permission(access=access, advice=advice)
