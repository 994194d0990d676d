import click

from engram_hooks import config
from engram_hooks.cli import terminal
from engram_hooks.store import repair


@click.command("repair", epilog=terminal.examples("repair"))
def run_repair() -> None:
    """Rebuild the index, or restore a damaged store from backup.

    A damaged file is set aside in the data folder, never deleted.
    """
    click.echo(repair.run(config.load()))
