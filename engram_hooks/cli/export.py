import os

import click

from engram_hooks.cli import terminal
from engram_hooks.files import write_atomically
from engram_hooks.operations import transfers
from engram_hooks.protocol.text import counted


@click.command(epilog=terminal.examples("export --all memory.json", "export shop.md"))
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--format", type=click.Choice(["json", "markdown"]), help="[default: markdown for a .md FILE, else json]")
@terminal.all_option
@terminal.project_option
@terminal.yes_option
def export(file: str, format: str | None, everywhere: bool, project: str | None, yes: bool) -> None:
    """Write memories to a file: JSON to import, Markdown to read.

    A FILE of - is standard output. A file that is not an earlier export is replaced only on a yes.
    """
    terminal.check_output(file)
    as_markdown = format == "markdown" or (not format and file.lower().endswith((".md", ".markdown")))
    text, count = transfers.export(project, everywhere=everywhere, as_markdown=as_markdown)
    if file == "-":
        click.echo(text.encode(), nl=False)
    elif file.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(file) and not os.path.isfile(file)):  # a pipe
        with open(file, "ab") as stream:
            stream.write(text.encode())
    else:
        if transfers.holds_other_text(file):
            terminal.confirm(f"{file} is not an earlier export. Replace it?", yes)
        write_atomically(file, text.encode())
        click.echo(f"Wrote {counted(count, 'memory', 'memories')} to {file}.")
