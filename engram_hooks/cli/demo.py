import os
import tempfile
import textwrap

import click

from engram_hooks.cli import terminal
from engram_hooks.hosts.claude.setup.simulator import Simulator


class _Session:
    """A scripted person and model, in front of the real hooks and server."""

    def __init__(self, scratch: str, id: str) -> None:
        self.folder = os.path.join(scratch, "shop")
        os.makedirs(self.folder, exist_ok=True)
        self.host = Simulator(id, self.folder, scratch)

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

    def run(self, command: str, failure: str) -> None:
        _say("claude", f"(runs {command}, which fails)", "cyan")
        self.host.failed(command, failure)

    def answer(self, text: str) -> None:
        _say("claude", text, "cyan")
        _say("stop hook", self.host.answer(text), "yellow")


def _say(speaker: str, text: str, colour: str) -> None:
    if text:
        lines = [piece for line in text.split("\n") for piece in textwrap.wrap(line, width=78) or [""]]
        click.echo(click.style(f"{speaker:>19}  ", fg=colour) + f"\n{'':21}".join(lines))


def _begin_the_work(session: _Session) -> None:
    click.secho("Session 1: work, a held stop, a summary, and then a crash\n", bold=True)
    session.hook("session-start")
    session.ask("Add a shopping cart. From now on keep prices in cents.")
    session.write("cart.py", "items = []\n")
    note = "**What**: Prices are integer cents.\n**Why**: Floats round badly.\n**Where**: cart.py"
    session.tool("mem_save", title="Prices are stored in cents", content=note, type="decision")
    session.answer("Added the cart in cart.py.")
    steps = "Add the totals\nApply discount codes"
    session.tool("mem_session_summary", goal="Shopping cart", accomplished="cart.py holds the items", next_steps=steps)
    session.ask("Now the totals, with 21% VAT.")
    session.write("totals.py", "VAT = 21\n")
    session.run("pytest -q", "FAILED test_totals.py::test_vat - assert 1209 == 1210\n1 failed, 3 passed in 0.1s")
    _say("", "(the process is killed: no hook runs, and no summary is saved)", "red")


def _do_a_chore(session: _Session) -> None:
    click.secho("\nSession 2: an unrelated chore, which is finished\n", bold=True)
    session.host.hook("session-start")
    session.ask("Fix the typo in the README.")
    session.write("README.md", "# Shop\n")
    session.tool("mem_session_summary", goal="README typo", accomplished="Fixed the title", next_steps="None")
    session.answer("Fixed.")


@click.command(epilog=terminal.examples("demo"))
def demo() -> None:
    """Watch three short sessions go through the real hooks.

    The person and the model are scripted. The store is temporary, and your settings are not touched.
    """
    with tempfile.TemporaryDirectory(prefix="engram-demo-") as scratch:
        _begin_the_work(_Session(scratch, "demo-1"))
        _do_a_chore(_Session(scratch, "demo-2"))
        click.secho("\nSession 3: the unfinished work still leads\n", bold=True)
        third = _Session(scratch, "demo-3")
        third.hook("session-start")
        third.ask("¿Te acordás por qué usamos cents?")
    click.echo("\nThe temporary store is gone. `engram-hook install` sets this up in Claude Code.")
