"""Work that one real client leaves is picked up by the other, however it ended."""

import re

import pytest

from tests.support import claude as for_claude
from tests.support import codex as for_codex
from tests.support.machine import unfinished
from tests.support.model import FAIL, HANG
from tests.support.terminal import ESCAPE

pytestmark = pytest.mark.codex


class Side:
    def __init__(self, client, title, write, summary):
        self.client, self.model, self.title, self.write, self.summary = client, client.model, title, write, summary


@pytest.fixture(params=["Claude Code to Codex", "Codex to Claude Code"])
def sides(request, claude, codex):
    both = [
        Side(claude, "Claude Code", claude.write, for_claude.summary),
        Side(codex, "Codex", for_codex.write, for_codex.summary),
    ]
    return both if request.param.startswith("Claude") else both[::-1]


def lead(briefing):
    """The line that opens the first piece of unfinished work."""
    return re.search(rf"(?m)^(\w+ session: )?#{unfinished(briefing)[0]} .*", briefing)[0]


def hang_after_an_edit(side):
    side.model.will(side.write(), HANG)
    terminal = side.client.open()
    terminal.type("Add a cart")
    terminal.until(side.model.hanging.is_set)
    terminal.pause(0.5)
    return terminal


def test_a_summary_and_then_a_thread_that_the_other_closes(sides, machine, repo):
    first, second = sides
    first.model.will(first.write(), first.summary(), "Done.")
    first.client.ask("Add a cart")
    briefing = second.client.next_briefing()
    assert f"in {first.title}" in lead(briefing) and ".1 Add the totals" in briefing
    thread = int(re.search(r"#(\d+)", lead(briefing))[1])
    second.model.will(second.summary(accomplished="Added the totals", next_steps="None", continues=[thread]), "Done.")
    second.client.ask("Finish the cart")
    assert machine.json("next", cwd=repo) == []
    assert not unfinished(first.client.next_briefing())
    assert {row["host"] for row in machine.json("sessions", cwd=repo)} == {"claude", "codex"}


def test_a_kill_in_mid_turn(sides):
    first, second = sides
    hang_after_an_edit(first).close()
    briefing = second.client.next_briefing()
    assert f"in {first.title}" in lead(briefing) and "ended abruptly" in lead(briefing)
    for fact in ("Person: Add a cart", "edited cart.py", "Cut off here, in mid-turn", "Uncommitted: cart.py"):
        assert fact in briefing


def test_an_interruption(sides):
    first, second = sides
    terminal = hang_after_an_edit(first)
    terminal.press(ESCAPE)
    terminal.sees("nterrupted")
    terminal.pause(0.5)
    terminal.close()
    briefing = second.client.next_briefing()
    assert "Interrupted here by the person" in briefing and "Uncommitted: cart.py" in briefing


def test_an_api_error(sides):
    first, second = sides
    first.model.will(first.write(), FAIL)
    first.client.ask("Add a cart")
    briefing = second.client.next_briefing()
    assert "API error" in briefing and "The scripted outage" in briefing and "cart.py" in briefing


def test_a_compaction(sides):
    first, second = sides
    first.model.will(first.write(), "Done.", first.summary(), "Saved.")
    if first.title == "Claude Code":
        first.model.summaries.append("Add the walrus")
    terminal = first.client.open()
    terminal.turn("Add a cart", stops=2)
    terminal.type("/compact")
    terminal.until(lambda: first.client.runs("post-compact"))
    terminal.pause(1)
    terminal.close()
    briefing = second.client.next_briefing()
    assert "Add the walrus" in briefing and "Another language model" not in briefing


def test_out_of_quota_with_the_terminal_left_open_and_then_back(sides):
    first, second = sides
    first.model.will(first.write(), FAIL)
    terminal = first.client.open()
    terminal.type("Add a cart")
    terminal.sees("The scripted outage")
    terminal.pause(1)
    briefing = second.client.next_briefing()
    assert "The scripted outage" in briefing and "Uncommitted: cart.py" in briefing
    thread = int(re.search(r"#(\d+)", lead(briefing))[1])
    second.model.will(second.summary(next_steps="Add the walrus", continues=[thread]), "Done.")
    second.client.ask("Carry on")
    first.model.replies.clear()
    terminal.turn("The quota is back")
    news = first.model.shown().partition("New since this conversation was last briefed")[2]
    assert unfinished(news) and "Add the walrus" in news
    terminal.pause(2)
    terminal.turn("And then?")
    assert first.model.shown().count("New since") == 1
    assert "please save a handoff" not in first.model.shown()  # the other's summary covers its edit
