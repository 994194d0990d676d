import difflib
import os
import shlex
from collections.abc import Callable
from functools import partial

import click

from engram_hooks import config
from engram_hooks.claude import client, names, settings_files, wiring
from engram_hooks.claude.settings_files import Change, Edit
from engram_hooks.cli import terminal
from engram_hooks.continuity import git
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import decode, private_folder, write_atomically
from engram_hooks.mcp.definitions import TOOLS

ALLOWED = [tool["name"] for tool in TOOLS if tool["name"] != names.DELETE_TOOL]

_scope = click.option(
    "--scope",
    type=click.Choice(wiring.SCOPES),
    default="user",
    show_default=True,
    help="All your projects; this project, shared with your team; or this project, for you alone.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


def target(scope: str) -> wiring.Target:
    return wiring.target(scope, os.getcwd(), git.main_root(git.discover(".")))


@click.command(epilog=terminal.examples("install", "install --scope project --dry-run"))
@_scope
@_dry_run
def install(scope: str, dry_run: bool) -> None:
    """Wire the hooks and the mem_* tools into Claude Code.

    Everything else in the settings is kept, and running it again changes nothing.
    """
    changes = _edit(settings_files.adding, scope, dry_run)
    if dry_run:
        return
    if scope == "project":
        _link()
    click.echo(f"Installed for {scope} scope." if changes else f"Already installed for {scope} scope.")
    warnings = [client.complaint(client.version())]
    try:
        with terminal.store():  # now, so that the first session does not wait for it
            pass
    except EngramError as error:
        warnings.append(str(error))
    for warning in filter(None, warnings):
        click.secho(f"Warning: {warning}", fg="yellow", err=True)
    click.echo("\nStart a new Claude Code session to use it. Then, when you like:")
    click.echo("  engram-hook backfill   remember the sessions that you have already had")
    click.echo("  engram-hook doctor     check that it all works")


@click.command(epilog=terminal.examples("uninstall", "uninstall --scope local"))
@_scope
@_dry_run
def uninstall(scope: str, dry_run: bool) -> None:
    """Remove what install added. The memories are kept."""
    changes = _edit(settings_files.removing, scope, dry_run)
    if not dry_run:
        done = f"Uninstalled from {scope} scope." if changes else f"Not installed for {scope} scope."
        click.echo(f"{done} Your memories stay in {config.data_home()}.")


def _edit(plan: Callable[[str, Edit, Edit], Change], scope: str, dry_run: bool) -> list[Change]:
    where = target(scope)
    try:
        planned = [
            plan(where.settings, partial(wiring.with_hooks, scope=scope, allowed=ALLOWED), wiring.without_hooks),
            plan(where.servers, partial(wiring.with_server, where=where), partial(wiring.without_server, where=where)),
        ]
    except InvalidInput as error:
        raise InvalidInput(f"{error} Nothing was changed: fix the file and try again.") from None
    changes = [change for change in planned if change.before != change.after]
    if dry_run:
        for change in changes:
            _show_diff(change)
        click.echo("Dry run: nothing was changed." if changes else "Nothing would change.")
        return changes
    settings_files.apply(changes)
    for change in changes:
        verb = "Removed" if change.after is None else "Created" if change.before is None else "Updated"
        click.echo(f"{verb} {change.path}")
    if any(change.before is not None for change in changes):
        click.echo(terminal.dim(f"Backups are in {settings_files.backup_folder()}"))
    return changes


def _show_diff(change: Change) -> None:
    before, after = (decode(data or b"", change.path).splitlines() for data in (change.before, change.after))
    for line in difflib.unified_diff(before, after, change.path, change.path, lineterm="", n=1):
        click.secho(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def _link() -> None:
    python, *_ = command = wiring.python_command()
    script = f'#!/bin/sh\n[ -x {shlex.quote(python)} ] || exit 0\nexec {shlex.join(command)} "$@"\n'
    folder = wiring.link_folder()
    private_folder(os.path.dirname(folder))
    write_atomically(os.path.join(private_folder(folder), "engram-hook"), os.fsencode(script), 0o700)
