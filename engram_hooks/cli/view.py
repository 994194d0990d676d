import base64
import hashlib
import json
import os
import pathlib
import re
import sys
import webbrowser
from importlib import resources

import click

from engram_hooks.cli import terminal
from engram_hooks.operations import viewing
from engram_hooks.values import Json


@click.command(epilog=terminal.examples("view", "view --no-open --output memory.html"))
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Where to write it.  [default: the data folder]")
@click.option("--no-open", is_flag=True, help="Only write the page.")
@click.option("--project", metavar="NAME", help="Only this project, not all of them.")
def view(output: str | None, no_open: bool, project: str | None) -> None:
    """Browse open work, sessions and notes in one page."""
    if output:
        terminal.check_output(output)
    path = viewing.write(project, output, _page)
    click.echo(f"Wrote {path}")
    # With no display, Python would start a text browser that cannot show the page.
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if not no_open and not (has_screen and webbrowser.open(pathlib.Path(path).resolve().as_uri())):
        click.echo("No browser could be started. Open that file in one.")


def _page(data: Json) -> str:
    folder = resources.files("engram_hooks.cli") / "page"
    files = {"css": ["view.css"], "js": ["filter.js", "cards.js", "view.js"]}
    parts = {kind: "".join((folder / name).read_text(encoding="utf-8") for name in files[kind]) for kind in files}
    # The page's policy allows this script and this style, and nothing else at all.
    for name in list(parts):
        parts[f"{name}_hash"] = base64.b64encode(hashlib.sha256(parts[name].encode()).digest()).decode()
    parts["data"] = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], (folder / "view.html").read_text(encoding="utf-8"))
