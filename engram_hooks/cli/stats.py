import click

from engram_hooks.cli import terminal
from engram_hooks.operations import upkeep
from engram_hooks.protocol.text import counted


@click.command(epilog=terminal.examples("stats", "stats --json"))
@terminal.json_option
def stats(as_json: bool) -> None:
    """Count what is stored, by project."""
    counts = upkeep.statistics()
    if as_json:
        terminal.print_json(counts)
        return
    rows = counts["projects"]
    if len(rows) != 1:
        rows.append(counts | {"name": "(all)"})
    terminal.table(["project", *upkeep.COUNTED], [[row[name] for name in ("name", *upkeep.COUNTED)] for row in rows])
    click.echo(
        terminal.dim(f"\n{counts['path']}, {counts['bytes'] / 1e6:.1f} MB, {counted(counts['backups'], 'backup')}")
    )
