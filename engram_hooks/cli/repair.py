import click

from engram_hooks.cli import terminal
from engram_hooks.operations import repairing


@click.command("repair", epilog=terminal.examples("repair", "repair --backup ~/memory-copy.db"))
@click.option(
    "--backup", metavar="FILE", type=click.Path(exists=True, dir_okay=False), help="Go back to this backup instead."
)
def run_repair(backup: str | None) -> None:
    """Rebuild the index, or restore a damaged store from backup.

    A store that is replaced is set aside in the data folder, never deleted. If a repair is interrupted, run it again.
    """
    if backup:
        report = repairing.restore(backup)
    else:
        report = repairing.run()
    click.echo("\n".join(report))
