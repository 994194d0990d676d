import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.store import health


@click.command(epilog=terminal.examples("repair"))
def repair() -> None:
    """Rebuild the index, or restore a damaged store from backup.

    A damaged file is set aside in the data folder, never deleted.
    """
    click.echo(health.repair(config.load()))
