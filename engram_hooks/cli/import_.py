import gc

import click

from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput
from engram_hooks.transfer import importing


@click.command("import", epilog=terminal.examples("import memory.json", "import ~/.engram/engram.db"))
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
def run_import(file: str) -> None:
    """Read an export, or upstream Engram's database or export.

    FILE is only read. All of it is imported or none, and importing it again changes nothing.
    """
    try:
        document, left_out = importing.read(file)
        gc.freeze()  # else the collector walks the whole document again and again
        with terminal.store() as db, terminal.progress(len(document["memories"]), "Importing") as advance:
            outcomes = importing.load(db, document, advance)
    except InvalidInput as error:
        raise InvalidInput(f"{error} Nothing was imported.") from None
    click.echo(
        f"Done: {terminal.tally(outcomes + left_out) or 'the file holds no memories'}. See `engram-hook projects`."
    )
