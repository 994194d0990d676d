"""Our entries in Claude Code's settings: what they are, and how to add and remove them.

These functions work on parsed JSON, and leave everything that is not ours as it is.
"""

import shlex
import sys
from collections.abc import Sequence

from engram_hooks.files import Json
from engram_hooks.hosts.claude import names
from engram_hooks.hosts.claude.setup.scopes import LINK_FOLDER, Target
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import guards, installer, launching, wired_hooks
from engram_hooks.hosts.setup.documents import copied, created, listed, replace
from engram_hooks.names import SERVER

_WITH_THE_LAUNCHER = f'PATH="$PATH:$HOME/{LINK_FOLDER}"'
_PRINTED = ("pre-compact", "post-compact")  # /compact shows their command lines, so they go without the fast start
_OPTIONS: dict[str, Json] = {
    "post-compact": {"async": True},  # the transcript gets the summary too, so a later hook makes up for a missed one
    "session-end": {"async": True},
}


def _hook(scope: str, command: str) -> Json:
    """A command line wherever there is sure to be a shell, since some hosts that run these hooks drop `args`."""
    if sys.platform == "win32" and scope != "project":
        run: Json = {"command": launching.windows_program(), "args": [command]}
    else:
        cure = installer.command("install", names.HOST, scope)
        run = {"command": guards.in_sh(_command_line(scope, command), command, cure)}
    return {"type": "command", **run, "timeout": wired_hooks.TIMEOUT} | _OPTIONS.get(command, {})


def _command_line(scope: str, command: str) -> str:
    if scope != "project":
        return shlex.join([*(launching.python_command() if command in _PRINTED else launching.hook_command()), command])
    if command == "session-start":  # a teammate who never installed the package is told nothing
        return f"{_WITH_THE_LAUNCHER}; command -v engram-hook >/dev/null || exit 0; engram-hook {command}"
    return f"{_WITH_THE_LAUNCHER} engram-hook {command}"


def _server(scope: str) -> Json:
    program, *arguments = ["engram-hook"] if scope == "project" else launching.python_command()
    return {"type": "stdio", "command": program, "args": [*arguments, "mcp"]}


def with_hooks(settings: Json, scope: str, allowed: Sequence[str]) -> Json:
    groups: dict[str, Json] = {event: {"hooks": [_hook(scope, command)]} for command, event in EVENTS.items()}
    groups["PreToolUse"] = {"matcher": names.TOOL_MATCHER} | groups["PreToolUse"]
    settings = wired_hooks.with_groups(settings, groups)
    rules = created(settings, ["permissions", "allow"], list)["allow"]
    rules += [rule for tool in allowed if (rule := names.TOOL_PREFIX + tool) not in rules]
    return settings


def without_hooks(settings: Json) -> Json:
    settings = wired_hooks.without_ours(settings, EVENTS.values())
    rules = listed(settings, "permissions", "allow")
    replace(settings, ["permissions", "allow"], [r for r in rules if not str(r).startswith(names.TOOL_PREFIX)])
    return settings


def with_server(document: Json, where: Target) -> Json:
    document = copied(document)
    servers = created(document, [*where.servers_key, SERVER], dict)
    servers[SERVER] |= _server(where.scope)  # an `env` that the user added stays
    return document


def without_server(document: Json, where: Target) -> Json:
    document = copied(document)
    replace(document, [*where.servers_key, SERVER], {})
    return document
