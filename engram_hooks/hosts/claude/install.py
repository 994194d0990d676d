"""Claude Code as a `Setup`: our entries in its settings, and how to add and remove them.

The functions that change parsed JSON leave everything that is not ours as it is.
"""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from engram_hooks.errors import EngramError
from engram_hooks.files import Json, private_folder, write_atomically
from engram_hooks.hosts.claude import access, configuration, doctor, environment
from engram_hooks.hosts.claude.configuration import LINK_FOLDER, PLUGIN, ClaudeSettings, Target, can_start
from engram_hooks.hosts.claude.doctor import wiring
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import installer, launching, settings_files, wired_hooks
from engram_hooks.hosts.setup.reports import SCOPES, FileChange, Folders
from engram_hooks.hosts.setup.settings_files import JsonEdit, copied, created, listed, replace
from engram_hooks.names import SERVER

__all__ = [
    "after_install",
    "after_uninstall",
    "has_server",
    "is_wired",
    "plan_install",
    "plan_uninstall",
    "wired_scopes",
    "wiring",
]


_TEAMMATES = (
    "Claude Code asks each person once about the server in .mcp.json. For you either answer works. "
    "A teammate should say yes only if engram-hook is on their PATH."
)

_WITH_THE_LAUNCHER = f'PATH="$PATH:$HOME/{LINK_FOLDER}"'
_PRINTED = ("pre-compact", "post-compact")  # /compact shows their command lines, so they go without the fast start
_OPTIONS: dict[str, Json] = {
    "post-compact": {"async": True},  # the transcript gets the summary too, so a later hook makes up for a missed one
    "session-end": {"async": True},
}


def plan_install(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    if scope == "project" and not (launching.shell() or os.environ.get("CLAUDE_CODE_GIT_BASH_PATH")):
        raise EngramError(f"Project scope {launching.NO_SHELL}. Install that, or use --scope local.")
    target = configuration.target(scope, folders)
    servers = [target]
    if scope == "project":  # it outranks the shared entry, which works only with engram-hook on PATH
        servers.append(configuration.target("local", folders))
    return _plan(settings_files.adding_json, folders, target, servers, tools)


def after_install(scope: str, folders: Folders, tools: Sequence[str], changes: list[FileChange]) -> list[str]:
    remarks = []
    if scope == "project":
        _write_launcher()
        remarks.append(_TEAMMATES)
    is_at_the_top = folders.current == folders.repository or os.path.exists(os.path.join(folders.current, ".git"))
    if scope != "user" and not is_at_the_top:
        remarks.append(f"The hooks run only in sessions that start in this folder, and not in {folders.repository}.")
    return list(
        filter(None, [*remarks, doctor.too_old(doctor.client_version()), access.why_no_hooks(ClaudeSettings(folders))])
    )


def plan_uninstall(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    target = configuration.target(scope, folders)
    if scope == "local" and not _has_our_hooks(target.settings):
        target = configuration.target(scope, configuration.at_the_root(folders))  # which covers this folder
    return _plan(settings_files.removing_json, folders, target, _servers_to_remove(folders, target), tools)


def after_uninstall(scope: str, folders: Folders, changes: list[FileChange]) -> list[str]:
    if scope != "user":
        for place in (folders, configuration.at_the_root(folders)):
            if (settings := configuration.target(scope, place).settings) in (change.path for change in changes):
                with suppress(OSError):  # it goes only if it is empty
                    os.rmdir(os.path.dirname(settings))
    if PLUGIN in ClaudeSettings(folders).routes:
        return [f"It is still active through {PLUGIN}. `claude plugin uninstall {SERVER}` removes that."]
    return []


def _has_our_hooks(path: str) -> bool:
    settings = settings_files.read(path)
    return _without_hooks(settings) != settings


def _servers_to_remove(folders: Folders, going: Target) -> list[Target]:
    """Project scope and local scope share the person's own entry for a repository. It goes with the last of them."""
    if going.scope == "user":
        return _in_each_state_file(going)
    servers = [going] if going.scope == "project" else []
    sharing = [
        configuration.target(name, place)
        for name in ("project", "local")
        for place in (folders, configuration.at_the_root(folders))
    ]
    staying = {target.settings for target in sharing} - {going.settings}
    if staying.isdisjoint(
        ClaudeSettings(folders).wired_files | ClaudeSettings(configuration.at_the_root(folders)).wired_files
    ):
        servers += _in_each_state_file(configuration.target("local", folders))
    return servers


def _in_each_state_file(target: Target) -> list[Target]:
    """The client may have changed files since the install."""
    files = dict.fromkeys([target.servers, environment.usual_servers_file()])
    return [
        Target(scope=target.scope, settings=target.settings, servers=file, servers_key=target.servers_key)
        for file in files
    ]


def _plan(
    plan: Callable[[str, JsonEdit, JsonEdit], FileChange],
    folders: Folders,
    hooks: Target,
    servers: list[Target],
    tools: Sequence[str],
) -> list[FileChange]:
    scope = hooks.scope
    if scope == "project" and configuration.is_home(folders):
        raise EngramError("Here the project's settings are your user settings. Run this in a project's folder.")
    planned = [plan(hooks.settings, partial(_with_hooks, scope=scope, allowed=tools), _without_hooks)]
    for where in servers:
        add, strip = partial(_with_server, where=where), partial(_without_server, where=where)
        planned.append(plan(where.servers, add, strip))
    return planned


def _write_launcher() -> None:
    python, *_ = command = launching.python_command()
    notice = shlex.quote(wired_hooks.cannot_start_notice(installer.command("install", environment.HOST, "project")))
    script = (
        f'#!/bin/sh\n[ -x {shlex.quote(python)} ] && exec {shlex.join(command)} "$@"\n'
        f'[ "$1" = session-start ] && echo {notice}\nexit 0\n'
    )
    folder = configuration.link_folder()
    private_folder(os.path.dirname(folder))
    write_atomically(os.path.join(private_folder(folder), "engram-hook"), os.fsencode(script), mode=0o700)


def has_server(folders: Folders) -> bool:
    """Whether `install` has registered a server that can be started."""
    claude = ClaudeSettings(folders)
    return claude.server_scope != PLUGIN and can_start(claude.server)


def is_wired(folders: Folders) -> bool:
    claude = ClaudeSettings(folders)
    return bool(claude.routes or claude.server or claude.problems)


def wired_scopes(folders: Folders) -> dict[str, Folders]:
    wired = ClaudeSettings(folders).wired_files
    places = [(scope, place) for place in (configuration.at_the_root(folders), folders) for scope in SCOPES]
    places = [(scope, place) for scope, place in places if not (scope == "project" and configuration.is_home(place))]
    return {scope: place for scope, place in places if configuration.target(scope, place).settings in wired}


def _hook(scope: str, command: str) -> Json:
    """A command line wherever there is sure to be a shell, since some hosts that run these hooks drop `args`."""
    if sys.platform == "win32" and scope != "project":
        run: Json = {"command": launching.windows_program(), "args": [command]}
    else:
        cure = installer.command("install", environment.HOST, scope)
        run = {"command": wired_hooks.guarded_in_sh(_command_line(scope, command), command, cure)}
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


def _with_hooks(settings: Json, scope: str, allowed: Sequence[str]) -> Json:
    groups: dict[str, Json] = {event: {"hooks": [_hook(scope, command)]} for command, event in EVENTS.items()}
    groups["PreToolUse"] = {"matcher": environment.TOOL_MATCHER} | groups["PreToolUse"]
    settings = wired_hooks.with_groups(settings, groups)
    rules = created(settings, ["permissions", "allow"], list)["allow"]
    rules += [rule for tool in allowed if (rule := environment.TOOL_PREFIX + tool) not in rules]
    return settings


def _without_hooks(settings: Json) -> Json:
    settings = wired_hooks.without_ours(settings, EVENTS.values())
    rules = listed(settings, "permissions", "allow")
    replace(settings, ["permissions", "allow"], [r for r in rules if not str(r).startswith(environment.TOOL_PREFIX)])
    return settings


def _with_server(document: Json, where: Target) -> Json:
    document = copied(document)
    servers = created(document, [*where.servers_key, SERVER], dict)
    servers[SERVER] |= _server(where.scope)  # an `env` that the user added stays
    return document


def _without_server(document: Json, where: Target) -> Json:
    document = copied(document)
    replace(document, [*where.servers_key, SERVER], {})
    return document
