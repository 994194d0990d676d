import time

import click

from engram_hooks import config, log
from engram_hooks.cli import terminal
from engram_hooks.protocol.text import printable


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
