import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.operations import past_sessions
from engram_hooks.protocol.text import units


@click.command(epilog=terminal.examples("context", "engram-hook context --json | jq .size"))
@terminal.json_option
def context(as_json: bool) -> None:
    """Show exactly what the next session here would be told."""
    project, brief = past_sessions.next_briefing()
    size, budget = units(brief.text), config.load().briefing_budget
    if as_json:
        terminal.print_json(
            {"project": project, "text": brief.text, "size": size, "budget": budget, "dropped": brief.dropped}
        )
    else:
        click.echo(brief.text)
        click.echo(terminal.dim(f"{size:,} of {budget:,} characters"), err=True)
