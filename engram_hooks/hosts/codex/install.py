"""Codex as a `Setup`."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress

from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import Json, parse_json
from engram_hooks.hosts.codex import configuration, doctor, locations, server_table
from engram_hooks.hosts.codex.doctor import wiring
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.hosts.setup import launching, settings_files, wired_hooks
from engram_hooks.hosts.setup.reports import FileChange, Folders
from engram_hooks.hosts.setup.settings_files import table

__all__ = ["after_install", "after_uninstall", "is_wired", "plan_install", "plan_uninstall", "wired_scopes", "wiring"]

_LONGEST_END = 3  # seconds. Codex warns of a longer timeout for SessionEnd


def plan_install(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    _require_user_scope(scope)
    hooks = settings_files.adding_json(doctor.hooks_path(), _with_hooks, _without_hooks)
    return [hooks, server_table.adding(configuration.path())]


def after_install(scope: str, folders: Folders, tools: Sequence[str], changes: list[FileChange]) -> list[str]:
    if any(change.path == doctor.hooks_path() for change in changes) or doctor.unreviewed_by_the_files():
        return [f"Codex skips a hook until you have reviewed it. {doctor.REVIEW}"]
    return []


def plan_uninstall(scope: str, folders: Folders, tools: Sequence[str]) -> list[FileChange]:
    _require_user_scope(scope)
    hooks = settings_files.removing_json(doctor.hooks_path(), _with_hooks, _without_hooks)
    return [hooks, server_table.removing(configuration.path())]


def after_uninstall(scope: str, folders: Folders, changes: list[FileChange]) -> list[str]:
    for change in changes:
        if change.path == doctor.hooks_path() and _moves_another_hook(parse_json(change.before or b"", change.path)):
            return ["A hook of yours has moved up in its group. Codex skips it until you trust it again in /hooks."]
    return []


def _moves_another_hook(document: object) -> bool:
    settings = table(document)
    before = doctor.by_place(settings)
    return any(before.get(place) != hook for place, hook in doctor.by_place(_without_hooks(settings)).items())


def is_wired(folders: Folders) -> bool:
    """Each file by itself, since the other may no longer parse."""
    with suppress(InvalidInput, OSError):
        if any(doctor.our_hooks(settings_files.read(doctor.hooks_path())).values()):
            return True
    with suppress(InvalidInput, OSError):
        return bool(configuration.server(folders=()))
    return False


def wired_scopes(folders: Folders) -> dict[str, Folders]:
    return {"user": folders} if is_wired(folders) else {}


def _require_user_scope(scope: str) -> None:
    if scope != "user":
        raise EngramError(
            "Codex is wired for all your projects. Leave --scope out; `engram-hook off` spares a project."
        )


def _group(command: str) -> Json:
    """One command line, since Codex ignores `args`. Any change to it makes each person review the hook again."""
    arguments = [command, f"--host={locations.HOST}"]
    if sys.platform == "win32":
        line = wired_hooks.guarded_in_powershell(launching.windows_program(), arguments, doctor.CURE)
    else:
        line = wired_hooks.guarded_in_sh(shlex.join([*launching.hook_command(), *arguments]), command, doctor.CURE)
    timeout = _LONGEST_END if command == "session-end" else wired_hooks.TIMEOUT
    group: Json = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
    if command == "pre-tool-use":
        return {"matcher": locations.TOOL_MATCHER} | group
    return group


def _with_hooks(settings: Json) -> Json:
    return wired_hooks.with_groups(settings, {event: _group(command) for command, event in EVENTS.items()})


def _without_hooks(settings: Json) -> Json:
    """Codex knows a reviewed hook by its place, so a hook of the person's that moved up would stop running."""
    return wired_hooks.without_ours(settings, EVENTS.values(), keep_places=True)
