import click

from engram_hooks.cli import terminal
from engram_hooks.operations import past_sessions
from engram_hooks.protocol import periods
from engram_hooks.store.database import now


@click.command("sessions", epilog=terminal.examples("sessions", "sessions --all -n 50", "sessions --since 2026-12-28"))
@click.option(
    "-n", "--limit", default=20, type=click.IntRange(min=1, max=10**6), show_default=True, help="The most to list."
)
@terminal.since_option
@terminal.until_option
@terminal.all_option
@terminal.project_option
@terminal.json_option
def list_sessions(
    limit: int, since: str | None, until: str | None, everywhere: bool, project: str | None, as_json: bool
) -> None:
    """List recent sessions and what each left behind."""
    period = periods.between(since, until, now())
    rows = past_sessions.recent_sessions(project, everywhere=everywhere, limit=limit, period=period)
    if as_json:
        terminal.print_json(rows)
    elif rows:
        columns = ["id", "project", "host", "age", "branch", "ending", "memories", "title"]
        if not everywhere:
            columns.remove("project")
        shown = [r | {"id": r["short_id"], "memories": " ".join(f"#{id}" for id in r["memories"])} for r in rows]
        terminal.table(columns, [[row[column] for column in columns] for row in shown])
        if period and len(rows) == limit:
            click.echo(f"These are the latest {limit} of that time. -n lists more.", err=True)
    elif period:
        click.echo("No session was active in that time.", err=True)
    else:
        click.echo("No sessions yet. `engram-hook backfill` reads the sessions that you have already had.", err=True)
