import re

import click

from engram_hooks.cli import terminal
from engram_hooks.operations import erasures
from engram_hooks.protocol.text import counted
from engram_hooks.store import erase

_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400, "m": 30 * 86_400, "y": 365 * 86_400}


@click.command(epilog=terminal.examples("prune --older-than 90d", "prune --older-than 6m --project shop --yes"))
@click.option("--older-than", required=True, metavar="AGE", help="A number and h, d, w, m (months) or y; days if bare.")
@click.option("--project", metavar="NAME", help="Only this project, not all of them.")
@terminal.yes_option
def prune(older_than: str, project: str | None, yes: bool) -> None:
    """Erase old automatic records.

    Open work, rules, notes, summaries and compaction summaries stay.
    """
    age = re.fullmatch(r"(\d{1,6}) ?(h|hours?|d|days?|w|weeks?|m|months?|y|years?|)", older_than.strip().lower())
    if not age:
        raise click.BadParameter("use an age such as 90d, 12w or 1y.", param_hint="--older-than")
    if erasures.finish_interrupted():
        click.echo(erase.FINISHED)
    pruning = erasures.of_old_records(int(age[1]) * _SECONDS[age[2][:1] or "d"], project)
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
