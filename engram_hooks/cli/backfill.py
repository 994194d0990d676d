import click

from engram_hooks.cli import terminal
from engram_hooks.cli.install import folders
from engram_hooks.operations import transfers
from engram_hooks.protocol.text import printable

_MOST_NAMED = 20


@click.command("backfill", epilog=terminal.examples("backfill", "backfill --all"))
@click.option("--all", "everywhere", is_flag=True, help="Every project, wherever the hooks are installed.")
def run_backfill(everywhere: bool) -> None:
    """Build handoffs from the agents' past sessions.

    It covers every project that is not off. After an install in local or project scope, it covers only this
    project. Running it again reads only what is new.
    """
    report = transfers.read_past_sessions(
        lambda total: terminal.progress(total, "Reading transcripts"), folders(), everywhere
    )
    for problem in report.problems[:_MOST_NAMED]:
        terminal.warn(printable(problem))
    if len(report.problems) > _MOST_NAMED:
        terminal.warn(f"And {len(report.problems) - _MOST_NAMED} more.")
    if report.outcomes:
        tally = terminal.tally(report.outcomes)
        click.echo(f"Sessions: {tally}. `engram-hook context` shows what the next session gets.")
    else:
        click.echo("There are no transcripts to read. Nothing to do.")
    if report.kept_to:
        click.echo(f"The hooks are not installed for all projects, so this covered only {report.kept_to}.")
        click.echo("`engram-hook backfill --all` reads the others too.")
