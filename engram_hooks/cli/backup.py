import os

import click

from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput, StoreDamaged
from engram_hooks.store import backups, health
from engram_hooks.store.database import store_path


@click.command(epilog=terminal.examples("backup", "backup ~/memory-copy.db"))
@click.argument("file", type=click.Path(dir_okay=False), required=False)
def backup(file: str | None) -> None:
    """Make a consistent copy of the store.

    Without FILE it goes to the data folder, where repair finds it and the latest five are kept.
    """
    if file and os.path.lexists(file):
        raise InvalidInput(f"{file} exists. Choose another name.")
    with terminal.store() as db:
        if not health.file_is_sound(db.connection):  # else it would push out a good backup
            raise StoreDamaged("The store is damaged, so no backup was made. Run `engram-hook repair`.")
        if file:
            backups.copy(store_path(db.config.home), file)
        click.echo(f"Backed up to {file or backups.create(db.config.home)}")
