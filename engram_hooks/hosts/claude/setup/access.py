"""Whether Claude Code's settings let the model use our tools. Doctor and the Stop gate both ask here."""

import json
from fnmatch import fnmatchcase

from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.claude.setup import scopes
from engram_hooks.hosts.claude.setup.survey import PLUGIN, Survey, can_start
from engram_hooks.hosts.setup import wired_hooks
from engram_hooks.hosts.setup.documents import listed, lookup
from engram_hooks.names import SERVER

# In the hooks that `install` writes: on Linux and macOS, in project scope, and on Windows.
_SIGNS_OF_INSTALL = ("engram_hooks", scopes.LINK_FOLDER, "engram-hook.exe")


def rule_for(survey: Survey, tool: str, kind: str) -> str:
    """The permission rule that covers the tool, and its file. `kind` is allow, ask or deny."""
    prefix = names.PLUGIN_TOOL_PREFIX if survey.server_scope == PLUGIN else names.TOOL_PREFIX
    for path, settings in survey.settings.items():
        for rule in map(str, listed(settings, "permissions", kind)):
            if rule == prefix.rstrip("_") or fnmatchcase(prefix + tool, rule):
                return f"the {kind} rule {rule} in {path}"
    return ""


def allows(survey: Survey, tool: str) -> bool:
    return survey.server_scope == PLUGIN or bool(rule_for(survey, tool, "allow"))  # its PreToolUse hook allows them


def why_no_server(survey: Survey) -> str:
    """What keeps the client from starting our server, with the remedy. Empty if nothing does."""
    state = environment.user_servers_file()
    name = f"plugin:{SERVER}:{SERVER}" if survey.server_scope == PLUGIN else SERVER
    if name in listed(survey.read(state), *scopes.project_key(survey.folders), "disabledMcpServers"):
        return f"it is in this project's disabledMcpServers, in {state}. Enable it with /mcp."
    if survey.server is not None:
        return _why_not_permitted(survey, name) or _why_not_started(survey)
    if path := survey.declined_in():
        return f"it is in disabledMcpjsonServers, in {path}. Remove it there."
    if state != environment.usual_servers_file():
        return f"not registered in {state}, which the client reads while it exists. {survey.remedy()}"
    return f"not registered. {survey.remedy()}"


def _why_not_permitted(survey: Survey, name: str) -> str:
    command = [lookup(survey.server, "command"), *listed(survey.server, "args")]
    ours = [{"serverName": name}, {"serverCommand": command}]
    for path, settings in survey.settings.items():
        if any(entry in ours for entry in listed(settings, "deniedMcpServers")):
            return f"it is in deniedMcpServers, in {path}. Remove it there."
    lists = {
        path: each["allowedMcpServers"]
        for path, each in survey.settings.items()
        if isinstance(each.get("allowedMcpServers"), list)
    }
    if lists and not any(entry in ours for entries in lists.values() for entry in entries):
        return f"it is not in allowedMcpServers, in {next(iter(lists))}. Add {json.dumps(ours[0])} there."
    return ""


def _why_not_started(survey: Survey) -> str:
    if survey.server_scope == "project" and not can_start(survey.server):
        return f"the project's .mcp.json outranks any other entry, and engram-hook is not on PATH. {survey.remedy()}"
    return ""


def hides(survey: Survey, tool: str) -> bool:
    """Whether the model is sure to lack the tool. With hooks wired by hand, a server may come from a flag."""
    lines = [wired_hooks.command_line(hook) for hook in survey.hooks["stop"]]
    is_by_install = any(sign in line for line in lines for sign in _SIGNS_OF_INSTALL)
    if survey.problems or (survey.server is None and not is_by_install):
        return False
    return bool(why_no_server(survey) or rule_for(survey, tool, "deny"))
