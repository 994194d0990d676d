import json

import click

from engram_hooks.cli import terminal
from engram_hooks.files import write_atomically
from engram_hooks.protocol.text import counted
from engram_hooks.transfer import exporting


@click.command(epilog=terminal.examples("export --all memory.json", "export shop.md"))
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--format", type=click.Choice(["json", "markdown"]), help="[default: markdown for a .md FILE, else json]")
@terminal.all_option
@terminal.project_option
def export(file: str, format: str | None, everywhere: bool, project: str | None) -> None:
    """Write memories to a file: JSON to import, Markdown to read.

    A FILE of - is standard output.
    """
    terminal.check_output(file)
    with terminal.store() as db:
        only = None if everywhere else terminal.chosen_project(db, project)
        if format == "markdown" or (not format and file.lower().endswith((".md", ".markdown"))):
            text, count = exporting.markdown(db, only)
        else:
            document = exporting.document(db, only)
            text, count = json.dumps(document, indent=1, ensure_ascii=False) + "\n", len(document["memories"])
    if file == "-":
        click.echo(text.encode(), nl=False)
    else:
        write_atomically(file, text.encode())
        click.echo(f"Wrote {counted(count, 'memory', 'memories')} to {file}.")
