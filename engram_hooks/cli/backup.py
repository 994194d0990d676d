import click

from engram_hooks.cli import terminal
from engram_hooks.operations import upkeep


@click.command(epilog=terminal.examples("backup", "backup ~/memory-copy.db"))
@click.argument("file", type=click.Path(dir_okay=False), required=False)
def backup(file: str | None) -> None:
    """Make a consistent copy of the store.

    Without FILE it goes to the data folder, where repair finds it and the latest five are kept.
    """
    click.echo(f"Backed up to {upkeep.back_up(file)}")
