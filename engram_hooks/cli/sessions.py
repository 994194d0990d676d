import click

from engram_hooks.briefing import handoff
from engram_hooks.capture import backlog
from engram_hooks.cli import terminal
from engram_hooks.project import identity
from engram_hooks.protocol.text import age
from engram_hooks.store import projects, sessions
from engram_hooks.store.database import now
from engram_hooks.values import Json


@click.command("sessions", epilog=terminal.examples("sessions", "sessions --all -n 50"))
@click.option("-n", "--limit", default=20, type=click.IntRange(1, 10**6), show_default=True, help="The most to list.")
@terminal.all_option
@terminal.project_option
@terminal.json_option
def list_sessions(limit: int, everywhere: bool, project: str | None, as_json: bool) -> None:
    """List recent sessions and what each left behind."""
    with terminal.store() as db:
        chosen = projects.named(db, project) if project else identity.find(db, ".")
        if chosen:
            backlog.catch_up(db, chosen.id, 2.0)
        recent = sessions.with_handoffs(db, None if everywhere else chosen.id if chosen else 0, limit)
        rows: list[Json] = [
            {
                "id": found.session.id,
                "project": projects.get(db, found.session.project_id).name,
                "branch": found.session.branch,
                "active_at": terminal.iso(found.session.active_at),
                "age": age(now() - found.session.active_at),
                "ending": found.session.ending or "open or killed",
                "attended": bool(found.session.attended),
                "memories": [part.id for part in found.parts],
                "title": found.parts[0].title,
                "next_steps": handoff.next_steps(db, found),
            }
            for found in filter(None, (handoff.load(db, session) for session in recent))
        ]
    if as_json:
        terminal.print_json(rows)
    elif rows:
        columns = ["id", *["project"] * everywhere, "age", "branch", "ending", "memories", "title"]
        shown = [r | {"id": _short(r["id"]), "memories": " ".join(f"#{id}" for id in r["memories"])} for r in rows]
        terminal.table(columns, [[row[column] for column in columns] for row in shown])
    else:
        click.echo("No sessions yet. `engram-hook backfill` reads the ones that you have already had.", err=True)


def _short(id: str) -> str:
    """Enough to tell it apart, also when it starts with a word such as `manual-`."""
    return id[:15] if id.startswith(("manual-", "engram-", "mcp-")) else id[:8]
