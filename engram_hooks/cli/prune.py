import click

from engram_hooks.cli import terminal
from engram_hooks.operations import erasures
from engram_hooks.protocol import periods
from engram_hooks.protocol.text import counted
from engram_hooks.store import erase


@click.command(epilog=terminal.examples("prune --older-than 90d", "prune --older-than 6m --project shop --yes"))
@click.option("--older-than", required=True, metavar="AGE", help="A number and h, d, w, m (months) or y; days if bare.")
@click.option("--project", metavar="NAME", help="Only this project, not all of them.")
@terminal.yes_option
def prune(older_than: str, project: str | None, yes: bool) -> None:
    """Erase old automatic records.

    Open work, rules, notes, summaries and compaction summaries stay.
    """
    seconds = periods.seconds_in(f"{older_than.strip()}d" if older_than.strip().isdecimal() else older_than)
    if seconds is None:
        raise click.BadParameter("use an age such as 90d, 12w or 1y.", param_hint="--older-than")
    if erasures.finish_interrupted():
        click.echo(erase.FINISHED)
    pruning = erasures.of_old_records(seconds, project)
    if erasure := pruning.erasure:
        terminal.confirm(f"Erase {erasure.subject} for good?", yes)
        erasures.carry_out(erasure)
        click.echo(f"Erased {erasure.subject}.")
    elif pruning.open_records:
        click.echo("Nothing was erased.")
    else:
        click.echo("No automatic record is that old.")
    if pruning.open_records:
        spared = counted(pruning.open_records, "record")
        click.echo(f"Spared {spared} of open work, which `engram-hook next --all-projects` lists.")
    if pruning.rules:
        click.echo(f"Spared {counted(pruning.rules, 'rule')}, which `engram-hook list` shows.")
