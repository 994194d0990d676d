"""The person's yes and the slash commands, on the real client."""

import pytest

from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.claude import summary
from tests.support.machine import COMMAND, note
from tests.support.model import use
from tests.support.terminal import ENTER, UP

pytestmark = [pytest.mark.client, pytest.mark.slow]


@pytest.fixture
def promoting(claude, store):
    store.save("Cents", note("Prices are cents. " + "They always were. " * 125 + "The very end."))
    calls = [use(f"{TOOL_PREFIX}mem_promote", id=1, to="docs/decisions.md") for _ in range(2)]
    claude.model.will(*calls, "Told.")
    return claude


@pytest.mark.parametrize("choice", ["Accept", "Decline"])
def test_the_dialog_decides(promoting, repo, choice):
    terminal = promoting.open()
    terminal.type("Move that to the docs")
    terminal.sees("Decline")
    unwrapped = " ".join(terminal.text().split())
    assert "Append this to docs/decisions.md?" in unwrapped and "The very end." in unwrapped
    assert "**Where**: cart.py" in unwrapped
    assert not (repo / "docs").exists()
    while f"❯ {choice}" not in terminal.text():
        terminal.press(UP)
        terminal.pause(0.3)
    terminal.press(ENTER)
    terminal.sees("Told.")
    if choice == "Accept":
        assert "The very end." in (repo / "docs/decisions.md").read_text()
    else:
        assert "The user declined" in promoting.model.shown() and not (repo / "docs").exists()


def test_the_title_is_on_the_screen_while_mem_delete_asks(claude, store):
    store.save("Prices are cents", note())
    claude.model.will(use(f"{TOOL_PREFIX}mem_delete", id=1, hard_delete=True), "Gone.")
    terminal = claude.open()
    terminal.type("Forget that")
    terminal.sees("Do you want to proceed?")
    unwrapped = " ".join(terminal.text().split())
    assert "Prices are cents" in unwrapped and "for good." in unwrapped and store.get(1)
    terminal.press(ENTER)
    terminal.sees("Gone.")
    assert "erased for good" in claude.model.shown()


def test_compact_prints_a_short_line_and_the_summary_is_stored(machine, claude):
    terminal = claude.open()
    terminal.turn("Plan the cart")
    terminal.turn("And the tax")
    claude.model.summaries.append("Add the walrus")
    terminal.type("/compact")
    terminal.sees("Compacted")
    terminal.until(lambda: claude.runs("post-compact"))
    assert "-m engram_hooks pre-compact" in terminal.text() and "import" not in terminal.text()
    assert machine.files_holding("walrus")
    terminal.exit()


def test_a_scripted_run_has_no_dialog(promoting, repo):
    promoting.ask("Move that to the docs")
    assert "engram-hook promote 1 --to" in promoting.model.shown() and not (repo / "docs").exists()


def test_the_model_cannot_pipe_a_yes(claude, repo, store):
    store.save("Cents", note())
    claude.model.will(use("Bash", command=f"echo y | {' '.join(COMMAND)} promote 1 --to a.md"), "Refused.")
    claude.ask("Move that to the docs")
    assert "the yes must be the person's" in claude.model.shown() and not (repo / "a.md").exists()


def test_the_slash_commands_reach_the_model_and_stay_out_of_the_record(machine, repo, claude):
    terminal = claude.open()
    terminal.turn("Plan the cart")
    claude.model.will(summary(), "Saved.")
    terminal.turn(f"/{TOOL_PREFIX}handoff")
    assert "save a handoff with mem_session_summary" in claude.model.shown()
    terminal.turn(f"/{TOOL_PREFIX}next")
    assert ".1 Add the totals" in claude.model.shown()
    terminal.turn(f"/{TOOL_PREFIX}recall token rotation")
    assert "token rotation" in claude.model.shown() and "Search memory with mem_search" in claude.model.shown()
    terminal.exit()
    briefing = machine.briefing(repo)
    assert "Add the totals" in briefing and "mcp__" not in briefing
