import click

from engram_hooks.briefing import briefing
from engram_hooks.capture import backlog
from engram_hooks.cli import terminal
from engram_hooks.errors import MemoryOff
from engram_hooks.project import git, identity
from engram_hooks.protocol.text import units


@click.command(epilog=terminal.examples("context", "engram-hook context --json | jq .size"))
@terminal.json_option
def context(as_json: bool) -> None:
    """Show exactly what the next session here would be told."""
    with terminal.store(dry_run=True) as db:
        project = identity.resolve(db, ".")
        if project.off or db.config.disable:
            remedy = "`engram-hook on` turns it back on" if project.off else "See `engram-hook config`"
            raise MemoryOff(f"Memory is off here, so the next session would be told nothing. {remedy}.")
        behind = not backlog.catch_up(db, project.id, 0.7)
        brief = briefing.brief(db, project, git.discover("."), behind=behind)
    size, budget = units(brief.text), db.config.briefing_budget
    if as_json:
        terminal.print_json(
            {"project": project.name, "text": brief.text, "size": size, "budget": budget, "dropped": brief.dropped}
        )
    else:
        click.echo(brief.text)
        click.echo(terminal.dim(f"{size:,} of {budget:,} characters"), err=True)
