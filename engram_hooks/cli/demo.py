"""`demo`: four scripted sessions, in front of the real hooks and server."""

import os
import shutil
import subprocess
import tempfile
import textwrap

import click

from engram_hooks.cli import terminal
from engram_hooks.errors import InvalidInput
from engram_hooks.hosts.claude.simulator import Simulator

_CRASH = 1  # the #id of the first session's record


class _Session:
    """A scripted person and model, in front of the real hooks and server."""

    def __init__(self, scratch: str, id: str) -> None:
        self.folder = os.path.join(scratch, "shop")
        self.host = Simulator(id, self.folder, scratch)

    def hook(self, command: str) -> None:
        _say(f"{command} hook", self.host.hook(command), "yellow")

    def ask(self, prompt: str) -> None:
        _say("you", prompt, "green")
        _say("user-prompt hook", self.host.ask(prompt), "yellow")

    def write(self, name: str, content: str) -> None:
        path = os.path.join(self.folder, name)
        with open(path, "w", encoding="utf-8") as file:
            file.write(content)
        _say("claude", f"(writes {name})", "cyan")
        self.host.wrote(path)

    def test(self, output: str) -> None:
        _say("claude", f"(runs pytest -q: {output.splitlines()[-1]})", "cyan")
        self.host.ran("pytest -q", output, failed="FAILED" in output)

    def remark(self, text: str) -> None:
        _say("claude", text, "cyan")
        self.host.say(text)

    def commit(self, name: str, subject: str) -> None:
        _say("claude", f'(commits "{subject}")', "cyan")
        _git(self.folder, "add", name)
        self.host.ran(f"git add {name} && git commit -m '{subject}'", _git(self.folder, "commit", "-m", subject))

    def answer(self, answer: str, continues: list[int], next_steps: str, **sections: str) -> None:
        """The answer and its summary come in one reply."""
        _say("claude", answer, "cyan")
        _say("", f"(and in that same reply calls mem_session_summary, with continues={continues})", "cyan")
        arguments = {"continues": continues, "next_steps": next_steps, "end_turn": True, **sections}
        result, ends_the_turn = self.host.answer_and_call(answer, "mem_session_summary", **arguments)
        _say("mem_session_summary", result, "magenta")
        if ends_the_turn:
            _say("", "(that result ends the turn, so the handoff has cost no reply)", "magenta")
        _say("stop hook", self.host.hook("stop"), "yellow")


def _say(speaker: str, text: str, colour: str) -> None:
    if text:
        lines = [piece for line in text.split("\n") for piece in textwrap.wrap(line, width=78) or [""]]
        click.echo(click.style(f"{speaker:>19}  ", fg=colour) + f"\n{'':21}".join(lines))


def _git(folder: str, *arguments: str) -> str:
    """With none of the person's settings, which could sign a commit or run a hook."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "init.defaultBranch=main"]
    return subprocess.check_output([*command, "-C", folder, *arguments], env=environment, text=True)


def _find_the_cause_and_crash(session: _Session) -> None:
    click.secho("Session 1: the model finds the cause, and is killed before it can save anything\n", bold=True)
    session.host.hook("session-start")
    session.ask("Invoice totals are a cent short. Fix that, but don't change the VAT rate.")
    session.test("FAILED test_totals.py::test_vat - assert 1209 == 1210\n1 failed, 3 passed in 0.1s")
    session.remark(
        "The rate is right. totals.py rounds each line down before it adds them up, so the fix is to round once, "
        "on the sum. refunds.py has a copy of the same loop."
    )
    session.write("totals.py", "total = round(sum(lines))\n")
    _say("", "(the process is killed: no hook runs, and no summary is saved)", "red")


def _do_other_work(session: _Session) -> None:
    click.secho("\nSession 2: other work, which leaves a step for later\n", bold=True)
    session.host.hook("session-start")
    session.ask("Add a CSV export. Its tests can wait.")
    session.write("export.py", "import csv\n")
    session.commit("export.py", "Add a CSV export")
    answer = "The export is in export.py, and has no tests yet."
    session.answer(answer, [], "Test the CSV export", goal="CSV export", accomplished="Wrote export.py")
    session.host.hook("session-end")


def _finish(session: _Session) -> None:
    click.secho("\nSession 3: the findings have survived, and the other work has not pushed them aside\n", bold=True)
    session.hook("session-start")
    session.ask("Finish the rounding fix.")
    session.write("refunds.py", "refund = round(sum(lines))\n")
    session.test("4 passed in 0.1s")
    session.commit(".", "Round once, on the sum")
    answer, done = "Totals and refunds now round once, on the sum.", "Totals and refunds round once"
    session.answer(answer, [_CRASH], "None", goal="Fix invoice rounding", accomplished=done)
    session.host.hook("session-end")


@click.command(epilog=terminal.examples("demo"))
def demo() -> None:
    """Watch four short sessions go through the real hooks.

    The person and the model are scripted. All is temporary, and your settings are not touched.
    """
    if not shutil.which("git"):
        raise InvalidInput("The demo needs git, which is not on PATH.")
    with tempfile.TemporaryDirectory(prefix="engram-demo-") as scratch:
        _git(scratch, "init", "-q", "shop")
        _git(os.path.join(scratch, "shop"), "commit", "--allow-empty", "-m", "Open the shop")
        _find_the_cause_and_crash(_Session(scratch, "demo-1"))
        _do_other_work(_Session(scratch, "demo-2"))
        _finish(_Session(scratch, "demo-3"))
        click.secho("\nSession 4: the fix is finished, so it is let go. The step is still open\n", bold=True)
        _Session(scratch, "demo-4").hook("session-start")
    click.echo("\nThe temporary store is gone. `engram-hook install` sets this up in Claude Code.")
