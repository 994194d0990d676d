import os

import click

from engram_hooks.cli import terminal
from engram_hooks.protocol.text import counted
from engram_hooks.store import backups, health
from engram_hooks.store.database import store_path

_COLUMNS = ("sessions", "notes", "summaries", "compactions", "automatic", "deleted")


@click.command(epilog=terminal.examples("stats", "stats --json"))
@terminal.json_option
def stats(as_json: bool) -> None:
    """Count what is stored, by project."""
    with terminal.store() as db:
        rows = health.counts(db)
    path, copies = store_path(db.config.home), len(backups.existing(db.config.home))
    totals = {column: sum(row[column] for row in rows) for column in _COLUMNS}
    if as_json:
        each = [{name: row[name] for name in ("name", *_COLUMNS)} for row in rows]
        terminal.print_json(
            {"path": path, "bytes": os.path.getsize(path), "backups": copies, **totals, "projects": each}
        )
        return
    lines = [[row["name"], *(row[column] for column in _COLUMNS)] for row in rows]
    terminal.table(["project", *_COLUMNS], lines + [["(all)", *totals.values()]] * (len(rows) != 1))
    click.echo(terminal.dim(f"\n{path}, {os.path.getsize(path) / 1e6:.1f} MB, {counted(copies, 'backup')}"))
