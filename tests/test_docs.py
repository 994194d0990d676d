"""What the user docs show works. Breaking any of it takes a step in docs/upgrading.md."""

import re
import runpy
import shlex

import click
import pytest

from engram_hooks import config
from engram_hooks.cli import cli
from engram_hooks.mcp.definitions import TOOLS
from tests.support.machine import ROOT, note

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_in(text):
    """Each line of a fenced block, and each span in backticks."""
    parts = text.split("```")
    lines = [line for block in parts[1::2] for line in block.splitlines()]
    return lines + [span for prose in parts[::2] for span in re.findall(r"`([^`]+)`", prose)]


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def unknown_words(line):
    """The subcommands and options in a command line that the command does not have."""
    command, unknown = cli, []
    for word in shlex.split(line, comments=True):
        options = {name for each in command.get_params(click.Context(command)) for name in each.opts}
        if word.startswith("--") and word.partition("=")[0] not in options:
            unknown.append(word)
        elif isinstance(command, click.Group) and re.fullmatch("[a-z][a-z-]+", word):
            command = command.get_command(click.Context(command), word)
            if command is None:
                return [word]
    return unknown


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_what_a_page_shows_works(machine, store, monkeypatch, page):
    text = page.read_text()
    for line in code_in(text):
        for command in re.findall(r"(?<![\w-])engram-hook ([^|)`\"]+)", line):
            assert unknown_words(command) == [], line
    assert set(re.findall(r"\bmem_[a-z_]+\b", text)) <= {tool["name"] for tool in TOOLS}
    variables = {config.variable(name) for name in ("home", "project", "name", *config.MEANINGS)}
    assert set(re.findall(r"\bENGRAM_HOOKS_[A-Z_]+", text)) <= variables
    for example in re.findall(r"(?s)```python\n(.*?)```", text):
        store.save("Token rotation", note())
        exec(example.replace("path/to/project", str(machine.root / "shop")), {})
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", text):
        assert anchor in anchors_in(page.parent / target if target else page), (target, anchor)
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests] == []


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text() == generated, "Run python docs/generate.py"


def test_ci_runs_the_readmes_test_command():
    [command] = [line for line in (ROOT / "README.md").read_text().splitlines() if line.endswith("pytest")]
    assert command in (ROOT / ".ci/run").read_text()
