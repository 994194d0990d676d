"""Whether Claude Code's settings let our hooks run, and the model use our tools. Doctor and the Stop gate ask."""

import json
from fnmatch import fnmatchcase

from engram_hooks.files import Json
from engram_hooks.hosts.claude import configuration, environment
from engram_hooks.hosts.claude.configuration import PLUGIN, ClaudeSettings, can_start
from engram_hooks.hosts.setup import wired_hooks
from engram_hooks.hosts.setup.reports import Access, Permission
from engram_hooks.hosts.setup.settings_files import listed, lookup, table
from engram_hooks.names import DELETE_TOOL, SERVER

# In the hooks that `install` writes: on Linux and macOS, in project scope, and on Windows.
_SIGNS_OF_INSTALL = ("engram_hooks", configuration.LINK_FOLDER, "engram-hook.exe")


def _set_in(files: dict[str, Json], name: str, value: str = "") -> str:
    """The strongest file with this setting, if that turns it on or lists `value` in it."""
    path = next((path for path in reversed(files) if name in files[path]), "")
    return path if path and (files[path][name] is True or value in listed(files[path], name)) else ""


def _forbidden_by(policy: str, path: str) -> str:
    return f"That is forbidden by your administrator's policy {policy}, in {path}."


def _heeded(claude: ClaudeSettings, policy: str) -> dict[str, Json]:
    """The settings that count, where this policy can leave only the administrator's."""
    return claude.managed if _set_in(claude.managed, policy) else claude.settings


def _remedy(claude: ClaudeSettings, path: str, advice: str) -> str:
    return f"Ask your administrator to {advice[0].lower()}{advice[1:]}" if path in claude.managed else advice


def why_no_hooks(claude: ClaudeSettings) -> str:
    """With the remedy. Empty if no setting keeps them from running."""
    if path := _set_in(claude.settings, "disableAllHooks"):
        return f"disableAllHooks is set in {path}. {_remedy(claude, path, 'Remove it.')}"
    plugins = [table(settings, "enabledPlugins") for settings in claude.managed.values()]
    is_the_administrators = any(name.startswith(f"{SERVER}@") and each[name] for each in plugins for name in each)
    if not is_the_administrators and (path := _set_in(claude.managed, configuration.HOOKS_ONLY)):
        return f"No hook of ours runs. {_forbidden_by(configuration.HOOKS_ONLY, path)} Ask them to allow it."
    if PLUGIN not in claude.routes and (path := _set_in(claude.managed, configuration.PLUGINS_ONLY, "hooks")):
        return f"No hook of ours runs. {_forbidden_by(configuration.PLUGINS_ONLY, path)} Install it as a plugin."
    return ""


def _rule_for(claude: ClaudeSettings, tool: str, kind: str) -> str:
    """The permission rule that covers the tool, with its file and the remedy. `kind` is allow, ask or deny."""
    prefix = environment.PLUGIN_TOOL_PREFIX if claude.server_scope == PLUGIN else environment.TOOL_PREFIX
    for path, settings in _heeded(claude, configuration.RULES_ONLY).items():
        for rule in map(str, listed(settings, "permissions", kind)):
            if rule == prefix.rstrip("_") or fnmatchcase(prefix + tool, rule):
                return f"the {kind} rule {rule} in {path}. {_remedy(claude, path, 'Narrow that rule.')}"
    return ""


def permission(claude: ClaudeSettings, tool: str) -> Permission:
    for kind, access in (("deny", Access.HIDDEN), ("ask", Access.ASKS), ("allow", Access.RUNS)):
        if rule := _rule_for(claude, tool, kind):
            return Permission(access=access, advice=f"That is because of {rule}")
    if claude.server_scope == PLUGIN and tool != DELETE_TOOL:  # its PreToolUse hook allows them
        return Permission(access=Access.RUNS)
    if path := _set_in(claude.managed, configuration.RULES_ONLY):
        advice = f"Yours do not count. {_forbidden_by(configuration.RULES_ONLY, path)} Ask them to allow the tools."
        return Permission(access=Access.NOT_ALLOWED, advice=advice)
    return Permission(access=Access.NOT_ALLOWED, advice=claude.remedy())


def why_no_server(claude: ClaudeSettings) -> str:
    """What keeps the client from starting our server, with the remedy. Empty if nothing does."""
    state = environment.user_servers_file()
    name = f"plugin:{SERVER}:{SERVER}" if claude.server_scope == PLUGIN else SERVER
    if name in listed(claude.read(state), *configuration.project_key(claude.folders), "disabledMcpServers"):
        return f"it is in this project's disabledMcpServers, in {state}. Enable it with /mcp."
    if claude.server is not None:
        return _why_not_permitted(claude, name) or _why_not_started(claude)
    if path := claude.declined_in():
        return f"it is in disabledMcpjsonServers, in {path}. Remove it there."
    if state != environment.usual_servers_file():
        return f"not registered in {state}, which the client reads while it exists. {claude.remedy()}"
    return f"not registered. {claude.remedy()}"


def _why_not_permitted(claude: ClaudeSettings, name: str) -> str:
    if claude.server_scope != PLUGIN and (path := _set_in(claude.managed, configuration.PLUGINS_ONLY, "mcp")):
        return f"it is not started. {_forbidden_by(configuration.PLUGINS_ONLY, path)} Install it as a plugin."
    command = [lookup(claude.server, "command"), *listed(claude.server, "args")]
    ours = [{"serverName": name}, {"serverCommand": command}]
    for path, settings in claude.settings.items():
        if any(entry in ours for entry in listed(settings, "deniedMcpServers")):
            return f"it is in deniedMcpServers, in {path}. {_remedy(claude, path, 'Remove it there.')}"
    lists = {
        path: each["allowedMcpServers"]
        for path, each in _heeded(claude, configuration.SERVERS_ONLY).items()
        if isinstance(each.get("allowedMcpServers"), list)
    }
    if lists and not any(entry in ours for entries in lists.values() for entry in entries):
        path, advice = next(iter(lists)), f"Add {json.dumps(ours[0])} there."
        return f"it is not in allowedMcpServers, in {path}. {_remedy(claude, path, advice)}"
    return ""


def _why_not_started(claude: ClaudeSettings) -> str:
    if claude.server_scope == "project" and not can_start(claude.server):
        return f"the project's .mcp.json outranks any other entry, and engram-hook is not on PATH. {claude.remedy()}"
    return ""


def hides(claude: ClaudeSettings, tool: str) -> bool:
    """Whether the model is sure to lack the tool. With hooks wired by hand, a server may come from a flag."""
    lines = [wired_hooks.command_line(hook) for hook in claude.hooks["stop"]]
    is_by_install = any(sign in line for line in lines for sign in _SIGNS_OF_INSTALL)
    if claude.problems or (claude.server is None and not is_by_install):
        return False
    return bool(why_no_server(claude) or _rule_for(claude, tool, "deny"))
