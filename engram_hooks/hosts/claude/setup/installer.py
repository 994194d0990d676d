"""Claude Code as a `Setup`."""

import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from engram_hooks import config
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import private_folder, write_atomically
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.claude.setup import client, settings_files, wiring
from engram_hooks.hosts.claude.setup.checks import check
from engram_hooks.hosts.claude.setup.samples import example_payload, payload_schema
from engram_hooks.hosts.claude.setup.settings_files import Edit
from engram_hooks.hosts.claude.setup.simulator import Simulator
from engram_hooks.hosts.claude.setup.survey import Survey
from engram_hooks.hosts.reports import SCOPES, Change, Folders, Outcome
from engram_hooks.names import SERVER

__all__ = ["check", "example_payload", "has_server", "install", "payload_schema", "simulator", "uninstall"]


def install(scope: str, folders: Folders, tools: Sequence[str], dry_run: bool) -> Outcome:
    outcome = _plan(settings_files.adding, scope, folders, tools)
    if dry_run:
        return outcome
    remarks = _move_old_backups() + _shared_profiles()
    settings_files.apply(outcome.changes)
    if scope == "project":
        _write_launcher()
    if scope == "local":
        outcome.unshared_file = wiring.target(scope, folders).settings
    if complaint := client.complaint(client.version()):
        remarks.append(complaint)
    outcome.remarks = remarks
    return outcome


def uninstall(scope: str, folders: Folders, tools: Sequence[str], dry_run: bool) -> Outcome:
    moved = [] if dry_run else _move_old_backups()  # first, since they hold the bytes to give back
    outcome = _plan(settings_files.removing, scope, folders, tools)
    if dry_run:
        return outcome
    settings_files.apply(outcome.changes)
    if scope != "user":
        with suppress(OSError):  # it goes only if it is empty
            os.rmdir(os.path.dirname(wiring.target(scope, folders).settings))
    routes = Survey(folders).routes
    outcome.remarks = [f"It is still active through {name}. `{undo}` removes that." for name, undo in routes.items()]
    outcome.remarks += moved
    return outcome


def _move_old_backups() -> list[str]:
    if not settings_files.move_old_backups():
        return []
    return [
        f"Moved the backups of your settings from {environment.config_folder()} to {settings_files.backup_folder()}. "
        "They can hold other servers' tokens: if that folder is in git, check its history."
    ]


def _shared_profiles() -> list[str]:
    folder = environment.config_folder()
    if folder == environment.default_config_folder():
        return []
    return [
        f"Claude Code profiles share one memory unless you part them, and this profile uses {config.data_home()}. "
        "To give it its own, set ENGRAM_HOOKS_HOME to another folder wherever you set CLAUDE_CONFIG_DIR, "
        f'or under "env" in {os.path.join(folder, "settings.json")}.'
    ]


def _plan(plan: Callable[[str, Edit, Edit], Change], scope: str, folders: Folders, tools: Sequence[str]) -> Outcome:
    where = wiring.target(scope, folders)
    if scope == "project" and wiring.is_home(folders):
        raise InvalidInput("Here the project's settings are your user settings. Run this in a project's folder.")
    try:
        planned = [
            plan(where.settings, partial(wiring.with_hooks, scope=scope, allowed=tools), wiring.without_hooks),
            plan(where.servers, partial(wiring.with_server, where=where), partial(wiring.without_server, where=where)),
        ]
    except InvalidInput as error:
        raise InvalidInput(f"{error} Nothing was changed: fix the file and try again.") from None
    changes = [change for change in planned if change.before != change.after]
    return Outcome(changes=changes, backup_folder=settings_files.backup_folder())


def _write_launcher() -> None:
    python, *_ = command = wiring.python_command()
    script = f'#!/bin/sh\n[ -x {shlex.quote(python)} ] || exit 0\nexec {shlex.join(command)} "$@"\n'
    folder = wiring.link_folder()
    private_folder(os.path.dirname(folder))
    write_atomically(os.path.join(private_folder(folder), "engram-hook"), os.fsencode(script), mode=0o700)


def has_server(folders: Folders) -> bool:
    for scope in SCOPES:
        target = wiring.target(scope, folders)
        with suppress(EngramError, OSError):
            server = wiring.lookup(settings_files.read(target.servers), *target.servers_key, SERVER)
            if scope == "project":
                program = "engram-hook"
            else:
                program = str(wiring.lookup(server, "command"))
            if server and (shutil.which(program) or shutil.which(program, path=wiring.link_folder())):
                return True
    return False


def simulator(session_id: str, folder: str, scratch: str) -> Simulator:
    return Simulator(session_id, folder, scratch)
