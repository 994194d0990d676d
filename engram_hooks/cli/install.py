import difflib
import os

import click

from engram_hooks import config, hosts
from engram_hooks.cli import terminal
from engram_hooks.errors import EngramError
from engram_hooks.files import decode
from engram_hooks.hosts.reports import SCOPES, FileChange, Folders, SetupResult
from engram_hooks.hosts.setup import installer, launching, settings_files
from engram_hooks.mcp.definitions import ALLOWED
from engram_hooks.operations import upkeep
from engram_hooks.project import git
from engram_hooks.project.git_queries import GitQueries

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

_host = click.option(
    "--host", type=click.Choice(list(hosts.TITLES)), default=hosts.DEFAULT, show_default=True, help="The coding agent."
)
_scope = click.option(
    "--scope",
    type=click.Choice(SCOPES),
    default="user",
    show_default=True,
    help="All your projects; this project, shared with your team; or this project, for you alone.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


def folders() -> Folders:
    return Folders(current=os.getcwd(), repository=git.main_root(git.discover(".")))


@click.command(epilog=terminal.examples("install", "install --scope project --dry-run", "install --host codex"))
@_host
@_scope
@_dry_run
def install(host: str, scope: str, dry_run: bool) -> None:
    """Wire the hooks and the mem_* tools into Claude Code, or into the agent that --host names.

    Everything else in the settings is kept, and running it again changes nothing.
    """
    launching.require_installed()
    upkeep.require_a_usable_sqlite()
    outcome = installer.install(host, scope, folders(), ALLOWED, dry_run)
    if dry_run:
        _show_diffs(outcome.changes)
        return
    _show_changes(outcome)
    if outcome.changes:
        click.echo(f"Installed for {_where(host, scope)}.")
    else:
        click.echo(f"Already installed for {_where(host, scope)}.")
    for remark in outcome.remarks:
        terminal.warn(remark)
    checkout = git.discover(".")
    for path in outcome.unshared_files:
        if checkout.git_dir and not GitQueries(checkout).ignores(path):
            terminal.warn(f"{os.path.relpath(path)} has paths of this machine. Add it to .gitignore.")
    try:
        upkeep.prepare(scope)
    except EngramError as error:
        terminal.warn(str(error))
    program = terminal.program()
    click.echo(f"\nStart a new {hosts.TITLES[host]} session to use it. Then, when you like:")
    here = "" if scope == "user" else " here"
    click.echo(f"  {program} backfill   # remember the sessions that you have already had{here}")
    click.echo(f"  {program} doctor     # check that it all works")


@click.command(epilog=terminal.examples("uninstall", "uninstall --scope local"))
@_host
@_scope
@_dry_run
def uninstall(host: str, scope: str, dry_run: bool) -> None:
    """Remove what install added. The memories are kept."""
    outcome = installer.uninstall(host, scope, folders(), ALLOWED, dry_run)
    if dry_run:
        _show_diffs(outcome.changes)
        return
    _show_changes(outcome)
    if outcome.changes:
        done = f"Uninstalled from {_where(host, scope)}."
    else:
        done = f"Not installed for {_where(host, scope)}."
    click.echo(f"{done} Your memories stay in {config.data_home()}.")
    for remark in outcome.remarks:
        click.echo(remark)
    for other, title in hosts.TITLES.items():
        if other != host and hosts.get(other).setup().is_wired(folders()):
            click.echo(f"It is still active in {title}. `engram-hook uninstall --host {other}` removes that.")


def _where(host: str, scope: str) -> str:
    if host == hosts.DEFAULT:
        return f"{scope} scope"
    return hosts.TITLES[host] if scope == "user" else f"{hosts.TITLES[host]}, in {scope} scope"


def _show_changes(outcome: SetupResult) -> None:
    for change in outcome.changes:
        if change.after is None:
            click.echo(f"Removed {change.path}")
        elif change.before is None:
            click.echo(f"Created {change.path}")
        else:
            click.echo(f"Updated {change.path}")
    if any(change.before is not None for change in outcome.changes):
        click.echo(terminal.dim(f"Backups are in {settings_files.backup_folder()}"))


def _show_diffs(changes: list[FileChange]) -> None:
    for change in changes:
        before, after = (decode(data or b"", change.path).splitlines() for data in (change.before, change.after))
        for line in difflib.unified_diff(before, after, change.path, change.path, lineterm="", n=1):
            click.secho(line, fg=_DIFF_COLOURS.get(line[:1]))
    click.echo("Dry run: nothing was changed." if changes else "Nothing would change.")
