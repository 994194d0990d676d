import click

from engram_hooks.capture import backfill
from engram_hooks.cli import terminal
from engram_hooks.hosts.claude import environment, locations


@click.command("backfill", epilog=terminal.examples("backfill"))
def run_backfill() -> None:
    """Build handoffs from the transcripts Claude Code already has.

    It covers every project that is not off. Running it again reads only what is new.
    """
    paths = locations.every()
    if not paths:
        click.echo(f"There are no transcripts in {environment.config_folder()}. Nothing to do.")
        return
    with terminal.store() as db, terminal.progress(len(paths), "Reading transcripts") as advance:
        outcomes = backfill.run(db, paths, advance)
    click.echo(f"Sessions: {terminal.tally(outcomes) or 'none'}. `engram-hook context` shows what the next one gets.")
