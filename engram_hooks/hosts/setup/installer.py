"""Installing and uninstalling on any host. The host's `Setup` plans the changes, and they are made here."""

import os
from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.hosts.setup import settings_files
from engram_hooks.hosts.setup.reports import FileChange, Folders, SetupResult


def install(host: str, scope: str, folders: Folders, tools: Sequence[str], dry_run: bool) -> SetupResult:
    """Wire the hooks and the server, and let `tools` run without asking."""
    setup = hosts.setup_of(host)
    with settings_files.nothing_changed_on_error():
        planned = setup.plan_install(scope, folders, tools)
    changes, remarks, unshared = _that_differ(planned), [], []
    if not dry_run:
        settings_files.apply(changes)
        remarks = setup.after_install(scope, folders, tools, changes)
    if scope == "local":
        unshared = [change.path for change in planned if _is_in_the_project(change.path, folders)]
    return SetupResult(changes, remarks, unshared)


def uninstall(host: str, scope: str, folders: Folders, tools: Sequence[str], dry_run: bool) -> SetupResult:
    setup = hosts.setup_of(host)
    with settings_files.nothing_changed_on_error():
        outcome = SetupResult(changes=_that_differ(setup.plan_uninstall(scope, folders, tools)))
    if dry_run:
        return outcome
    settings_files.apply(outcome.changes)
    remarks = setup.after_uninstall(scope, folders, outcome.changes)
    for other, place in setup.wired_scopes(folders).items():
        where = "" if other == "user" or place.current == folders.current else f" in {place.current}"
        undo = f"`{command('uninstall', host)} --scope {other}`{where}"
        remarks.append(f"It is still active through {other} scope. {undo} removes that.")
    if scope == "project" and outcome.changes:
        remarks.append("The project's files are shared: if you commit this, it is gone for your team too.")
    return outcome._replace(remarks=remarks)


def command(name: str, host: str, scope: str = "user") -> str:
    """As the person would type it."""
    words = ["engram-hook", name]
    if host != hosts.DEFAULT:
        words += ["--host", host]
    if scope != "user":
        words += ["--scope", scope]
    return " ".join(words)


def _that_differ(planned: list[FileChange]) -> list[FileChange]:
    return [change for change in planned if change.before != change.after]


def _is_in_the_project(path: str, folders: Folders) -> bool:
    return path.startswith(os.path.join(folders.current, ""))
