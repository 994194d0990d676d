import shutil

import click

from engram_hooks import hosts
from engram_hooks.cli import install, terminal
from engram_hooks.hosts.reports import Finding, Folders, Status
from engram_hooks.hosts.setup import doctor as host_doctor
from engram_hooks.mcp.definitions import ALLOWED
from engram_hooks.operations import diagnosis, evidence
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
    folders, findings = install.folders(), []
    for host in _hosts_to_check(only, folders):
        wiring = host_doctor.wiring_of(host, folders, ALLOWED)
        found = host_doctor.check(wiring)
        if all(finding.status is not Status.FAILED for finding in found):  # a failure has its own remedy
            found += evidence.of_the_latest_session(host, wiring)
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
    if wired := [host for host in hosts.TITLES if hosts.get(host).setup().is_wired(folders)]:
        return wired
    return [host for host in hosts.TITLES if host == hosts.DEFAULT or shutil.which(host)]
