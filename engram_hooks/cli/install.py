import difflib
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import decode, private_folder, write_atomically
from engram_hooks.hosts.claude import names
from engram_hooks.hosts.claude.setup import client, settings_files, wiring
from engram_hooks.hosts.claude.setup.settings_files import Change, Edit
from engram_hooks.hosts.claude.setup.survey import Survey
from engram_hooks.mcp.definitions import TOOLS
from engram_hooks.project import git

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


def _is_home() -> bool:
    return os.path.realpath(target("project").settings) == os.path.realpath(target("user").settings)


def survey() -> Survey:
    return Survey([target(scope) for scope in wiring.SCOPES if scope != "project" or not _is_home()])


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
    if (
        scope == "local"
        and (checkout := git.discover(".")).git_dir
        and not git.ignores(checkout, target(scope).settings)
    ):
        warnings.append(".claude/settings.local.json has paths of this machine. Add it to .gitignore.")
    try:
        with terminal.store():  # now, so that the first session does not wait for it
            pass
    except EngramError as error:
        warnings.append(str(error))
    for warning in filter(None, warnings):
        click.secho(f"Warning: {warning}", fg="yellow", err=True)
    program = terminal.program()
    click.echo("\nStart a new Claude Code session to use it. Then, when you like:")
    click.echo(f"  {program} backfill   # remember the sessions that you have already had")
    click.echo(f"  {program} doctor     # check that it all works")


@click.command(epilog=terminal.examples("uninstall", "uninstall --scope local"))
@_scope
@_dry_run
def uninstall(scope: str, dry_run: bool) -> None:
    """Remove what install added. The memories are kept."""
    changes = _edit(settings_files.removing, scope, dry_run)
    if not dry_run:
        done = f"Uninstalled from {scope} scope." if changes else f"Not installed for {scope} scope."
        click.echo(f"{done} Your memories stay in {config.data_home()}.")
        with suppress(OSError):
            if scope != "user":
                os.rmdir(".claude")  # only if it is empty
        for other in survey().routes:
            undo = (
                "claude plugin uninstall engram-hooks"
                if other == "the plugin"
                else f"engram-hook uninstall --scope {other.split()[0]}"
            )
            click.echo(f"It is still active through {other}. `{undo}` removes that.")


def _edit(plan: Callable[[str, Edit, Edit], Change], scope: str, dry_run: bool) -> list[Change]:
    where = target(scope)
    if scope == "project" and _is_home():
        raise InvalidInput("Here the project's settings are your user settings. Run this in a project's folder.")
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
