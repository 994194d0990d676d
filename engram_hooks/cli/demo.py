import json
import os
import tempfile
import textwrap

import click

from engram_hooks.cli import probes, terminal
from engram_hooks.hosts.claude import payloads
from engram_hooks.hosts.claude.setup import rehearsal, wiring
from engram_hooks.values import Json


class _Session:
    """A scripted person and model, in front of the real hooks and server."""

    def __init__(self, scratch: str, id: str) -> None:
        self.id, self.folder = id, os.path.join(scratch, "shop")
        self.transcript = os.path.join(scratch, f"{id}.jsonl")
        self.settings = {"ENGRAM_HOOKS_HOME": os.path.join(scratch, "data")}
        os.makedirs(self.folder, exist_ok=True)

    def _entry(self, command: str) -> Json:
        program, *arguments = wiring.python_command()
        return {"command": program, "args": [*arguments, command]}

    def hook(self, command: str, text: str = "") -> None:
        payload = payloads.example(command, self.id, self.folder, self.transcript, text)
        if told := rehearsal.context_of(probes.hook(self._entry(command), payload, self.folder, self.settings)):
            _say(f"{command} hook", told, "yellow")

    def tool(self, name: str, **arguments: str) -> None:
        call = {"name": name, "arguments": arguments | {"session_id": self.id}}
        result = probes.server(self._entry("mcp"), "tools/call", call, self.folder, self.settings)
        _say(name, result["content"][0]["text"], "magenta")

    def _record(self, records: list[Json]) -> None:
        with open(self.transcript, "a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def ask(self, prompt: str) -> None:
        _say("you", prompt, "green")
        self.hook("user-prompt", prompt)
        self._record(rehearsal.request(prompt))

    def write(self, name: str, content: str) -> None:
        path = os.path.join(self.folder, name)
        with open(path, "w", encoding="utf-8") as file:
            file.write(content)
        _say("claude", f"(writes {name})", "cyan")
        self._record(rehearsal.write(path))

    def answer(self, text: str) -> None:
        _say("claude", text, "cyan")
        self._record(rehearsal.answer(text))
        self.hook("stop", text)


def _say(speaker: str, text: str, colour: str) -> None:
    lines = [piece for line in text.split("\n") for piece in textwrap.wrap(line, 78) or [""]]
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
