import click

from engram_hooks.cli import terminal
from engram_hooks.operations import transfers


@click.command("import", epilog=terminal.examples("import memory.json", "import ~/.engram/engram.db", "import .engram"))
@click.argument("file", type=click.Path(exists=True))
def run_import(file: str) -> None:
    """Read an export, or upstream Engram's database, export or sync folder.

    FILE is only read. All of it is imported or none, and importing it again changes nothing.
    """
    outcomes = transfers.import_file(file, lambda total: terminal.progress(total, "Importing"))
    click.echo(f"Done: {terminal.tally(outcomes) or 'the file holds no memories'}. See `engram-hook projects`.")
