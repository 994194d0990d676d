import click

from engram_hooks.api import Store
from engram_hooks.cli import terminal
from engram_hooks.operations import project_admin


@click.command("list", epilog=terminal.examples("list", "list --type decision", "list --type instruction --json"))
@terminal.type_option
@click.option(
    "-n", "--limit", default=50, type=click.IntRange(min=1, max=10**6), show_default=True, help="The most to list."
)
@terminal.all_option
@terminal.project_option
@terminal.json_option
def list_memories(type: str | None, limit: int, everywhere: bool, project: str | None, as_json: bool) -> None:
    """List the rules in force, and then the notes, newest first."""
    store, names = Store(project=project), project_admin.names()
    found = store.latest(type=type, all_projects=everywhere, limit=limit + 1)
    if as_json:
        terminal.print_json([terminal.described(each) | {"project": names[each.project_id]} for each in found[:limit]])
        return
    rules = [] if type or everywhere else store.rules()
    if rules:
        click.echo("Rules (`engram-hook done ID` withdraws one):")
        click.echo("\n".join(map(terminal.heading, rules)))
    others = [memory for memory in found[:limit] if memory not in rules]
    if rules and others:
        click.echo("\nNotes:")
    for memory in others:
        moved = terminal.dim(f", moved to {memory.promoted_to}") if memory.promoted_to else ""
        click.echo(terminal.heading(memory, names[memory.project_id] if everywhere else "") + moved)
    if len(found) > limit:
        click.echo("There are more. --limit lists them.", err=True)
    elif not found:
        click.echo("Nothing to list. `engram-hook sessions` lists past sessions.", err=True)
