"""Claude Code as a `Setup`."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from engram_hooks.errors import EngramError
from engram_hooks.files import private_folder, write_atomically
from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.claude.setup import access, client, entries, scopes
from engram_hooks.hosts.claude.setup.diagnosis import wiring
from engram_hooks.hosts.claude.setup.scopes import Target
from engram_hooks.hosts.claude.setup.survey import PLUGIN, Survey, can_start
from engram_hooks.hosts.reports import SCOPES, FileChange, Folders
from engram_hooks.hosts.setup import guards, installer, launching, settings_files
from engram_hooks.hosts.setup.settings_files import JsonEdit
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


def plan_install(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    if scope == "project" and not (launching.shell() or os.environ.get("CLAUDE_CODE_GIT_BASH_PATH")):
        raise EngramError(f"Project scope {launching.NO_SHELL}. Install that, or use --scope local.")
    target = scopes.target(scope, folders)
    servers = [target]
    if scope == "project":  # it outranks the shared entry, which works only with engram-hook on PATH
        servers.append(scopes.target("local", folders))
    return _plan(settings_files.adding_json, folders, target, servers, tools)


def after_install(scope: str, folders: Folders, tools: Sequence[str], changes: list[FileChange]) -> list[str]:
    remarks = []
    if scope == "project":
        _write_launcher()
        remarks.append(_TEAMMATES)
    is_at_the_top = folders.current == folders.repository or os.path.exists(os.path.join(folders.current, ".git"))
    if scope != "user" and not is_at_the_top:
        remarks.append(f"The hooks run only in sessions that start in this folder, and not in {folders.repository}.")
    return list(filter(None, [*remarks, client.complaint(client.version()), access.why_no_hooks(Survey(folders))]))


def plan_uninstall(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    target = scopes.target(scope, folders)
    if scope == "local" and not _has_our_hooks(target.settings):
        target = scopes.target(scope, scopes.at_the_root(folders))  # which covers this folder
    return _plan(settings_files.removing_json, folders, target, _servers_to_remove(folders, target), tools)


def after_uninstall(scope: str, folders: Folders, changes: list[FileChange]) -> list[str]:
    if scope != "user":
        for place in (folders, scopes.at_the_root(folders)):
            if (settings := scopes.target(scope, place).settings) in (change.path for change in changes):
                with suppress(OSError):  # it goes only if it is empty
                    os.rmdir(os.path.dirname(settings))
    if PLUGIN in Survey(folders).routes:
        return [f"It is still active through {PLUGIN}. `claude plugin uninstall {SERVER}` removes that."]
    return []


def _has_our_hooks(path: str) -> bool:
    settings = settings_files.read(path)
    return entries.without_hooks(settings) != settings


def _servers_to_remove(folders: Folders, going: Target) -> list[Target]:
    """Project scope and local scope share the person's own entry for a repository. It goes with the last of them."""
    if going.scope == "user":
        return _in_each_state_file(going)
    servers = [going] if going.scope == "project" else []
    sharing = [
        scopes.target(name, place) for name in ("project", "local") for place in (folders, scopes.at_the_root(folders))
    ]
    staying = {target.settings for target in sharing} - {going.settings}
    if staying.isdisjoint(Survey(folders).wired_files | Survey(scopes.at_the_root(folders)).wired_files):
        servers += _in_each_state_file(scopes.target("local", folders))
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
    if scope == "project" and scopes.is_home(folders):
        raise EngramError("Here the project's settings are your user settings. Run this in a project's folder.")
    planned = [plan(hooks.settings, partial(entries.with_hooks, scope=scope, allowed=tools), entries.without_hooks)]
    for where in servers:
        add, strip = partial(entries.with_server, where=where), partial(entries.without_server, where=where)
        planned.append(plan(where.servers, add, strip))
    return planned


def _write_launcher() -> None:
    python, *_ = command = launching.python_command()
    notice = shlex.quote(guards.notice(installer.command("install", names.HOST, "project")))
    script = (
        f'#!/bin/sh\n[ -x {shlex.quote(python)} ] && exec {shlex.join(command)} "$@"\n'
        f'[ "$1" = session-start ] && echo {notice}\nexit 0\n'
    )
    folder = scopes.link_folder()
    private_folder(os.path.dirname(folder))
    write_atomically(os.path.join(private_folder(folder), "engram-hook"), os.fsencode(script), mode=0o700)


def has_server(folders: Folders) -> bool:
    """Whether `install` has registered a server that can be started."""
    survey = Survey(folders)
    return survey.server_scope != PLUGIN and can_start(survey.server)


def is_wired(folders: Folders) -> bool:
    survey = Survey(folders)
    return bool(survey.routes or survey.server or survey.problems)


def wired_scopes(folders: Folders) -> dict[str, Folders]:
    wired = Survey(folders).wired_files
    places = [(scope, place) for place in (scopes.at_the_root(folders), folders) for scope in SCOPES]
    places = [(scope, place) for scope, place in places if not (scope == "project" and scopes.is_home(place))]
    return {scope: place for scope, place in places if scopes.target(scope, place).settings in wired}
