import shutil
from collections.abc import Iterator
from contextlib import suppress

import click

from engram_hooks import hosts
from engram_hooks.cli import install, terminal
from engram_hooks.errors import EngramError
from engram_hooks.hosts.reports import Finding, Folders, Status, warning
from engram_hooks.hosts.setup import launching
from engram_hooks.mcp.definitions import ALLOWED
from engram_hooks.operations import diagnosis
from engram_hooks.protocol.text import counted, printable

_COLOURS = {Status.OK: "green", Status.WARNING: "yellow", Status.FAILED: "red"}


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
        terminal.print_json([vars(finding) for finding in findings])
    else:
        width = max(len(finding.check) for finding in findings)
        for finding in findings:
            mark = click.style(f"{finding.status:<7}", fg=_COLOURS[finding.status])
            click.echo(f"{mark}  {finding.check:<{width}}  {printable(finding.detail)}")
        click.echo(f"\n{counted(len(failures), 'check')} failed." if failures else "\nNo check failed.")
    if failures:
        context.exit(1)


def _of_hosts(only: str | None) -> list[Finding]:
    folders, findings = install.folders(), []
    for host in _hosts_to_check(only, folders):
        found = hosts.get(host).setup().check(folders, ALLOWED)
        if all(finding.status is not Status.FAILED for finding in found):  # a failure has its own remedy
            found += _differences_from_install(host, folders)
        for finding in found:
            if host != hosts.DEFAULT:
                finding.check = f"{host} {finding.check}"
            findings.append(finding)
    return findings


def _differences_from_install(host: str, folders: Folders) -> Iterator[Finding]:
    """In the files that have entries of ours. A teammate may rightly have none in their own."""
    setup = hosts.get(host).setup()
    for scope, place in setup.wired_scopes(folders).items():
        with suppress(EngramError):  # `install` could not be run here
            launching.require_installed()
            changes = setup.install(scope, place, ALLOWED, dry_run=True).changes
            if paths := [change.path for change in changes if not change.first]:
                advice = f"Run `{_install_command(host, scope)}`"
                if place.current != folders.current:
                    advice += f" in {place.current}"
                yield warning("wiring", f"what `install` would write differs from {' and '.join(paths)}. {advice}.")


def _install_command(host: str, scope: str) -> str:
    command = "engram-hook install"
    if host != hosts.DEFAULT:
        command += f" --host {host}"
    if scope != "user":
        command += f" --scope {scope}"
    return command


def _hosts_to_check(only: str | None, folders: Folders) -> list[str]:
    """With none wired, each agent that the person has, so that the advice names the right `install`."""
    if only:
        return [only]
    if wired := [host for host in hosts.TITLES if hosts.get(host).setup().is_wired(folders)]:
        return wired
    return [host for host in hosts.TITLES if host == hosts.DEFAULT or shutil.which(host)]
