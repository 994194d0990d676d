import os
import tempfile
import textwrap

import click

from engram_hooks import hosts
from engram_hooks.cli import terminal


class _Session:
    """A scripted person and model, in front of the real hooks and server."""

    def __init__(self, scratch: str, id: str) -> None:
        self.folder = os.path.join(scratch, "shop")
        os.makedirs(self.folder, exist_ok=True)
        self.host = hosts.get().setup().simulator(id, self.folder, scratch)

    def hook(self, command: str) -> None:
        _say(f"{command} hook", self.host.hook(command), "yellow")

    def tool(self, name: str, **arguments: object) -> None:
        _say(name, self.host.tool(name, **arguments), "magenta")

    def ask(self, prompt: str) -> None:
        _say("you", prompt, "green")
        _say("user-prompt hook", self.host.ask(prompt), "yellow")

    def write(self, name: str, content: str) -> None:
        path = os.path.join(self.folder, name)
        with open(path, "w", encoding="utf-8") as file:
            file.write(content)
        _say("claude", f"(writes {name})", "cyan")
        self.host.wrote(path)

    def answer(self, text: str) -> None:
        _say("claude", text, "cyan")
        _say("stop hook", self.host.answer(text), "yellow")


def _say(speaker: str, text: str, colour: str) -> None:
    if text:
        lines = [piece for line in text.split("\n") for piece in textwrap.wrap(line, width=78) or [""]]
        click.echo(click.style(f"{speaker:>19}  ", fg=colour) + f"\n{'':21}".join(lines))


@click.command(epilog=terminal.examples("demo"))
def demo() -> None:
    """Watch two short sessions go through the real hooks.

    The person and the model are scripted. The store is temporary, and your settings are not touched.
    """
    with tempfile.TemporaryDirectory(prefix="engram-demo-") as scratch:
        click.secho("Session 1: work, a held stop, a summary, and then a crash\n", bold=True)
        first = _Session(scratch, "demo-1")
        first.hook("session-start")
        first.ask("Add a shopping cart. Keep prices in cents.")
        first.write("cart.py", "items = []\n")
        note = "**What**: Prices are integer cents.\n**Why**: Floats round badly.\n**Where**: cart.py"
        first.tool("mem_save", title="Prices are stored in cents", content=note, type="decision")
        first.answer("Added the cart in cart.py.")
        first.tool(
            "mem_session_summary",
            goal="Add a shopping cart.",
            accomplished="cart.py holds the items.",
            next_steps="Add totals, then discounts.",
        )
        first.ask("Now the totals, with 21% VAT.")
        first.write("totals.py", "VAT = 21\n")
        _say("", "(the process is killed: no hook runs, and no summary is saved)", "red")

        click.secho("\nSession 2: briefed all the same\n", bold=True)
        second = _Session(scratch, "demo-2")
        second.hook("session-start")
        second.ask("¿Te acordás por qué usamos cents?")
    click.echo("\nThe temporary store is gone. `engram-hook install` sets this up in Claude Code.")
