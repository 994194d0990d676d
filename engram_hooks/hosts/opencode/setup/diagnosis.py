"""What `doctor` checks of OpenCode: that the plugin's command runs, and that the tools work."""

import os
import tempfile
from collections.abc import Sequence

from engram_hooks.errors import InvalidInput
from engram_hooks.hosts.opencode import names
from engram_hooks.hosts.opencode.setup import configuration, plugin_file
from engram_hooks.hosts.reports import Finding, Folders, failed, ok, warning
from engram_hooks.hosts.setup import samples, settings_files, trials
from engram_hooks.hosts.setup.documents import listed, table
from engram_hooks.names import DELETE_TOOL, HOOKS
from engram_hooks.values import Json


def wired_plugins(folders: Folders) -> dict[str, str]:
    """The path of each that OpenCode would load here, with its scope."""
    paths = {configuration.plugin_path(scope, place): scope for scope, place in configuration.in_force(folders)}
    return {path: scope for path, scope in paths.items() if os.path.isfile(path)}


def check(folders: Folders, tools: Sequence[str]) -> list[Finding]:
    try:
        settings = configuration.merged(folders)
        plugins = {path: settings_files.read_text(path) for path in wired_plugins(folders)}
    except (InvalidInput, OSError) as error:
        return [failed("settings", f"{error} Fix the file.")]
    scope = [*wired_plugins(folders).values()][-1] if plugins else "user"
    remedy = f"Run `engram-hook install --host {names.HOST}{'' if scope == 'user' else f' --scope {scope}'}`."
    with tempfile.TemporaryDirectory(prefix="engram-doctor-") as scratch:
        findings = [_plugin(path, text, scratch, remedy) for path, text in plugins.items()]
        findings = findings or [failed("plugin", f"not installed. {remedy}")]
        server = table(settings, *configuration.SERVER_KEY)
        if not listed(server, "command"):
            return [*findings, failed("server", f"not registered. {remedy}")]
        if server.get("enabled") is False:
            return [*findings, failed("server", 'its entry has "enabled": false. Remove that.')]
        program, *arguments = listed(server, "command")
        entry = {"command": program, "args": arguments, "env": table(server, "environment")}
        return [*findings, trials.server(entry, scratch, remedy), permissions(settings, tools)]


def _plugin(path: str, text: str, scratch: str, remedy: str) -> Finding:
    command = plugin_file.command_in(text)
    if not command:
        return failed("plugin", f"{path} is damaged. {remedy}")
    program, *arguments = command
    wired = {hook: [{"command": program, "args": [*arguments, hook, f"--host={names.HOST}"]}] for hook in HOOKS}
    if problem := next(trials.hooks(wired, samples.payload, scratch, remedy), None):
        return failed("plugin", problem.detail)
    return ok("plugin", f"the command in {path} runs")


def permissions(settings: Json, tools: Sequence[str]) -> Finding:
    actions = {tool: configuration.permission(settings, tool) for tool in tools}
    rules = f'"{names.TOOL_PREFIX}mem_*": "allow", "{names.TOOL_PREFIX}{DELETE_TOOL}": "ask"'
    advice = f'Make "permission" an object that ends with {rules}.'
    if denied := [tool for tool, action in actions.items() if action == "deny"]:
        which = "any tool" if len(denied) == len(tools) else ", ".join(denied)
        return failed("permissions", f'under "permission" or "tools", the model cannot use {which}. {advice}')
    if "ask" in actions.values():
        return warning("permissions", f"a save or a search asks you first. {advice}")
    if configuration.permission(settings, DELETE_TOOL) == "allow":
        return warning("permissions", f"{DELETE_TOOL} runs unasked. {advice}")
    return ok("permissions", f"only {DELETE_TOOL} needs your permission")
