import click

from engram_hooks.cli import terminal
from engram_hooks.operations import promotion


@click.command(epilog=terminal.examples("promote 12 --to docs/decisions.md"))
@click.argument("id", type=terminal.memory_id)
@click.option("--to", "path", required=True, type=click.Path(dir_okay=False), help="The Markdown file to append to.")
def promote(id: int, path: str) -> None:
    """Move lasting knowledge into a versioned file.

    It shows the text and waits for your yes; no flag skips that. From then on the memory points to the file.
    """
    click.echo(promotion.preview(id))
    if warning := promotion.warning(path):
        terminal.warn(warning)
    terminal.confirm(f"Append this to {path}?", yes=False)
    click.echo(f"Appended. #{id} now points to {promotion.promote(id, path)}; commit that file.")
