import click

from engram_hooks import hosts
from engram_hooks.capture import backfill
from engram_hooks.cli import terminal


@click.command("backfill", epilog=terminal.examples("backfill"))
def run_backfill() -> None:
    """Build handoffs from the transcripts Claude Code already has.

    It covers every project that is not off. Running it again reads only what is new.
    """
    found = hosts.get().past_sessions()
    if not found:
        click.echo("Claude Code has no transcripts here. Nothing to do.")
        return
    with terminal.store() as db, terminal.progress(len(found), "Reading transcripts") as advance:
        outcomes = backfill.run(db, hosts.DEFAULT, found, advance)
    click.echo(f"Sessions: {terminal.tally(outcomes) or 'none'}. `engram-hook context` shows what the next one gets.")
