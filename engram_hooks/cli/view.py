"""The command that writes the HTML page."""

import os
import pathlib
import sys
import webbrowser

import click

from engram_hooks.cli import terminal
from engram_hooks.view import writing


@click.command(epilog=terminal.examples("view", "view --no-open --output memory.html"))
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Where to write it.  [default: the data folder]")
@click.option("--no-open", is_flag=True, help="Only write the page.")
@click.option("--project", metavar="NAME", help="Only this project, not all of them.")
@terminal.yes_option
def view(output: str | None, no_open: bool, project: str | None, yes: bool) -> None:
    """Browse open work, sessions and notes in one page.

    A file that is not an earlier view is replaced only on a yes.
    """
    if output:
        terminal.check_output(output)
        if writing.holds_other_text(output):
            terminal.confirm(f"{output} is not an earlier view. Replace it?", yes)
    path = writing.write(project, output, lambda data: writing.page(data | {"program": terminal.program()}))
    click.echo(f"Wrote {path}")
    # With no display, Python would start a text browser that cannot show the page.
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if not no_open and not (has_screen and webbrowser.open(pathlib.Path(path).resolve().as_uri())):
        click.echo("No browser could be started. Open that file in one.")
