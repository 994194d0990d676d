import click

from engram_hooks.api import Store
from engram_hooks.cli import terminal
from engram_hooks.operations import meaning_setup
from engram_hooks.protocol import notes
from engram_hooks.search import meaning


@click.command(
    epilog=terminal.examples("search how did we fix the token rotation", "search --all --type bugfix timeout")
)
@click.argument("query", nargs=-1, required=True)
@terminal.type_option
@click.option("--scope", type=click.Choice(notes.SCOPES), help="Only this scope.")
@click.option("-n", "--limit", default=10, show_default=True, help="The most results to show.")
@terminal.all_option
@terminal.project_option
@terminal.json_option
def search(
    query: tuple[str, ...],
    type: str | None,
    scope: str | None,
    limit: int,
    everywhere: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Search notes and past sessions."""
    hits = Store(project=project).search(" ".join(query), type=type, scope=scope, all_projects=everywhere, limit=limit)
    if (fault := meaning.untold_fault()) and meaning_setup.is_news(fault):
        terminal.warn(fault)
    if as_json:
        terminal.print_json(
            [
                terminal.described(hit.memory) | {"snippet": hit.snippet, "project": hit.project, "turn": hit.turn}
                for hit in hits
            ]
        )
        return
    for hit in hits:
        click.echo(terminal.heading(hit.memory, hit.project if everywhere else ""))
        if hit.memory.promoted_to:
            click.echo(f"   Moved to {hit.memory.promoted_to}")
        else:
            click.echo(f"   {hit.snippet}")
    if not hits:
        wider = "" if everywhere else ", or --all for every project"
        click.echo(f"No memories match. Try other words{wider}.", err=True)
