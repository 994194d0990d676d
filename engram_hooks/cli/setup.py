"""The commands that set it up and check it."""

import difflib
import json
import os
import shutil
import time

import click

from engram_hooks import config, hosts, log
from engram_hooks.cli import terminal
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import decode
from engram_hooks.hosts.setup import doctor as host_doctor
from engram_hooks.hosts.setup import installer, launching, settings_files
from engram_hooks.hosts.setup.reports import SCOPES, FileChange, Finding, Folders, SetupResult, Status
from engram_hooks.library import diagnosis, upkeep
from engram_hooks.mcp.definitions import ALLOWED
from engram_hooks.project import git
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.text.strings import counted, printable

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

_COLOURS = {Status.OK: "green", Status.WARNING: "yellow", Status.FAILED: "red"}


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
    outcome = installer.install(host, scope, terminal.folders(), ALLOWED, dry_run)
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
    outcome = installer.uninstall(host, scope, terminal.folders(), ALLOWED, dry_run)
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
        if other != host and hosts.setup_of(other).is_wired(terminal.folders()):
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


@click.command(epilog=terminal.examples("doctor", "doctor --json"))
@click.option("--host", type=click.Choice(list(hosts.TITLES)), help="Check this agent, and not each that is wired.")
@terminal.json_option
@click.pass_context
def doctor(context: click.Context, host: str | None, as_json: bool) -> None:
    """Check that everything works, and say how to fix what doesn't.

    It runs each wired command against a temporary store, and changes nothing. It exits 1 on any failure.
    """
    findings = [*_of_hosts(host), *diagnosis.of_store(), *diagnosis.of_transcripts()]
    findings += [*diagnosis.of_git(), *diagnosis.of_runs()]
    failures = [finding for finding in findings if finding.status is Status.FAILED]
    if as_json:
        terminal.print_json([finding._asdict() for finding in findings])
    else:
        width = max(len(finding.check) for finding in findings)
        for finding in findings:
            mark = click.style(f"{finding.status:<7}", fg=_COLOURS[finding.status])
            click.echo(f"{mark}  {finding.check:<{width}}  {printable(finding.detail)}")
        click.echo(f"\n{counted(len(failures), 'check')} failed." if failures else "\nNo check failed.")
    if failures:
        context.exit(1)


def _of_hosts(only: str | None) -> list[Finding]:
    folders, findings = terminal.folders(), []
    for host in _hosts_to_check(only, folders):
        wiring = host_doctor.wiring_of(host, folders, ALLOWED)
        found = host_doctor.check(wiring)
        if all(finding.status is not Status.FAILED for finding in found):  # a failure has its own remedy
            found += diagnosis.of_the_latest_session(host, wiring)
            found += host_doctor.differences_from_install(host, folders, ALLOWED)
        for finding in found:
            if host != hosts.DEFAULT:
                finding = finding._replace(check=f"{host} {finding.check}")
            findings.append(finding)
    return findings


def _hosts_to_check(only: str | None, folders: Folders) -> list[str]:
    """With none wired, each agent that the person has, so that the advice names the right `install`."""
    if only:
        return [only]
    if wired := [host for host in hosts.TITLES if hosts.setup_of(host).is_wired(folders)]:
        return wired
    return [host for host in hosts.TITLES if host == hosts.DEFAULT or shutil.which(host)]


@click.command("log", epilog=terminal.examples("log", "log --faults"))
@click.option("-n", "--limit", default=20, type=click.IntRange(min=1), show_default=True, help="The most runs to show.")
@click.option("--faults", is_flag=True, help="Only the runs that failed, with their tracebacks.")
@terminal.json_option
def show_log(limit: int, faults: bool, as_json: bool) -> None:
    """Show recent hook runs, with outcome and duration."""
    runs = [run for run in log.read(config.data_home()) if "error" in run or not faults][-limit:]
    if as_json:
        terminal.print_json(runs)
    elif runs:
        rows = [
            [
                time.strftime("%b %d %H:%M:%S", time.localtime(run["at"])),
                run["event"],
                f"{run['ms']} ms",
                run.get("error", run["outcome"]),
            ]
            for run in runs
        ]
        terminal.table(["when", "hook", "took", "outcome"], rows)
        if faults:
            for run in runs:
                click.echo(printable(f"\n{run['event']}: {run['error']}\n{run.get('traceback', '')}").rstrip())
    elif faults:
        click.echo("No faults.", err=True)
    else:
        click.echo("No hook has run yet. `engram-hook doctor` checks the wiring.", err=True)


@click.command("config", epilog=terminal.examples("config", "config stop", '$EDITOR "$(engram-hook config --path)"'))
@click.argument("name", type=click.Choice(list(config.MEANINGS)), required=False, metavar="[NAME]")
@click.argument("value", required=False, metavar="")
@click.option("--path", "only_path", is_flag=True, help="Print the path of config.toml.")
@terminal.json_option
def show_config(name: str | None, value: str | None, only_path: bool, as_json: bool) -> None:
    """Show the settings, and where each comes from."""
    path = config.config_path(config.data_home())
    if value is not None:
        raise InvalidInput(f"Settings are changed in {path}. There, {name} takes {config.accepted(name or '')}.")
    if only_path:
        click.echo(path)
        return
    settings, in_file = config.load(), config.read_file(path)
    values = {each: getattr(settings, each) for each in config.MEANINGS}
    if name and isinstance(values[name], str) and not as_json:
        click.echo(values[name])
    elif name:
        click.echo(json.dumps(values[name]))
    elif as_json:
        terminal.print_json(values)
    else:
        rows = []
        for each, current in values.items():
            variable = config.variable(each)
            if os.environ.get(variable):
                source = variable
            elif each in in_file:
                source = "config.toml"
            else:
                source = "default"
            rows.append([each, json.dumps(current, ensure_ascii=False), source, config.accepted(each)])
        terminal.table(["setting", "value", "from", "takes"], rows)
        click.echo(terminal.dim(f"\nTo change one, edit {path}"))
