import click

from engram_hooks.api import Store
from engram_hooks.cli import terminal
from engram_hooks.operations import meaning_setup
from engram_hooks.protocol import limits, notes
from engram_hooks.search import meaning


@click.command(
    epilog=terminal.examples(
        "search how did we fix the token rotation", "search --all --type bugfix timeout", "search --since 1w"
    )
)
@click.argument("query", nargs=-1)
@terminal.type_option
@click.option("--scope", type=click.Choice(notes.SCOPES), help="Only this scope.")
@click.option("-n", "--limit", type=int, help="The most results to show: 10, or 100 with no QUERY.")
@terminal.since_option
@terminal.until_option
@terminal.all_option
@terminal.project_option
@terminal.json_option
def search(
    query: tuple[str, ...],
    type: str | None,
    scope: str | None,
    limit: int | None,
    since: str | None,
    until: str | None,
    everywhere: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Search notes and past sessions.

    With --since or --until and no QUERY, it lists the sessions of that time, with their outcomes and commits.
    """
    if not (query or since or until):
        raise click.UsageError("Give a QUERY, or --since or --until.")
    if limit is None:
        limit = 10 if query else limits.RESULTS
    hits = Store(project=project).search(
        " ".join(query), type=type, scope=scope, all_projects=everywhere, limit=limit, since=since, until=until
    )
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
        click.echo(terminal.heading(hit.memory, hit.project if everywhere else "", hit.at))
        if hit.memory.promoted_to:
            click.echo(f"   Moved to {hit.memory.promoted_to}")
        else:
            click.echo("\n".join(f"   {line}" for line in hit.snippet.split("\n")))
    if not hits:
        wider = "" if everywhere else ", or --all for every project"
        other = "other words" if query and not (since or until) else "other dates"
        click.echo(f"No memories match. Try {other}{wider}.", err=True)
