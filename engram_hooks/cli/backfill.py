import click

from engram_hooks.cli import terminal
from engram_hooks.operations import upkeep


@click.command("backfill", epilog=terminal.examples("backfill"))
def run_backfill() -> None:
    """Build handoffs from existing Claude Code and Codex transcripts.

    It covers every project that is not off. Running it again reads only what is new.
    """
    outcomes = upkeep.read_past_sessions(lambda total: terminal.progress(total, "Reading transcripts"))
    if outcomes:
        click.echo(f"Sessions: {terminal.tally(outcomes)}. `engram-hook context` shows what the next session gets.")
    else:
        click.echo("There are no transcripts to read. Nothing to do.")
