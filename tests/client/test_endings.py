"""One test for each row of the table of endings in docs/how-it-works.md."""

import json
import os
import signal

import pytest

from tests.support.claude import summary
from tests.support.model import FAIL, HANG, use

pytestmark = [pytest.mark.client, pytest.mark.slow]


def stuck_in_a_turn(claude):
    terminal = claude.open()
    claude.model.will(claude.write(), HANG)
    terminal.type("Add a cart")
    terminal.until(claude.model.hanging.is_set)
    transcripts = claude.machine.home / ".claude/projects"
    terminal.until(lambda: any("tool_result" in path.read_text() for path in transcripts.glob("*/*.jsonl")))
    return terminal


def assert_has_the_work(briefing):
    assert "Person: Add a cart" in briefing and "cart.py" in briefing


def test_summary(claude, machine):
    terminal = claude.open()
    claude.model.will(claude.write(), summary(), "Done.")
    terminal.turn("Add a cart")
    terminal.exit()
    briefing = claude.next_briefing()
    assert ".1 Add the totals" in briefing and "(unfinished" not in briefing
    assert ("exited" in briefing) != claude.is_oldest() and machine.json("log", "--faults") == []


def test_ignored_request(claude):
    terminal = claude.open()
    claude.model.will(claude.write(), "The real answer.", "I would rather not.", "I refuse.")
    terminal.turn("Add a cart", stops=3)
    terminal.sees("no summary was saved")
    assert "no complete summary yet" in claude.model.shown()
    terminal.exit()
    briefing = claude.next_briefing()
    assert_has_the_work(briefing)
    assert "The real answer." in briefing and "rather not" not in briefing and "refuse" not in briefing


def test_escape_then_exit(claude):
    terminal = stuck_in_a_turn(claude)
    terminal.child.send("\x1b")
    terminal.sees("Interrupted")
    terminal.exit()
    assert claude.runs("stop") == []
    briefing = claude.next_briefing()
    assert_has_the_work(briefing)
    assert "Interrupted here by the person" in briefing


def test_closed_terminal(claude):
    terminal = stuck_in_a_turn(claude)
    terminal.child.kill(signal.SIGHUP)
    terminal.until(lambda: not terminal.child.isalive())
    briefing = claude.next_briefing()
    assert_has_the_work(briefing)
    assert ("session closed)" in briefing) != claude.is_oldest()


def test_sigkill_in_mid_turn(claude):
    terminal = stuck_in_a_turn(claude)
    os.killpg(terminal.child.pid, signal.SIGKILL)
    terminal.until(lambda: not terminal.child.isalive())
    assert claude.runs("stop") == claude.runs("session-end") == []
    briefing = claude.next_briefing()
    assert_has_the_work(briefing)
    assert "ended abruptly" in briefing and "Cut off here, in mid-turn" in briefing


def test_clear(claude, machine):
    machine.configure('stop = "off"')
    terminal = claude.open()
    claude.model.will(claude.write(), "Done.")
    terminal.turn("Add a cart")
    terminal.type("/clear")
    terminal.until(lambda: len(claude.runs("session-start")) == 2)
    terminal.turn("Hello again")
    assert_has_the_work(claude.model.shown())
    assert ", cleared)" in claude.model.shown()


def test_api_error(claude):
    claude.model.will(claude.write(), FAIL)
    assert claude.ask("Add a cart")[-1]["is_error"]
    briefing = claude.next_briefing()
    assert_has_the_work(briefing)
    assert "by an API error" in briefing and "The scripted outage" in briefing


def test_no_session_persistence(claude):
    claude.model.will("Use integer cents.")
    claude.ask("How should prices be stored?", "--no-session-persistence")
    briefing = claude.next_briefing()
    assert "Nothing recent is remembered" in briefing and claude.machine.files_holding("integer cents") == []


def test_compaction_whose_post_compact_never_ran(claude, machine):
    path = machine.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["PostCompact"], settings["hooks"]["SessionEnd"]
    path.write_text(json.dumps(settings))
    claude.model.will(claude.write(), "Done.")
    session = claude.ask("Add a cart")[-1]["session_id"]
    claude.model.summaries.append("Wire the discounts")
    claude.ask("/compact", "--resume", session)
    briefing = claude.next_briefing()
    assert "Pending tasks: Wire the discounts" in briefing
    assert "read the full transcript" not in briefing and "tools-used" not in briefing


def test_worktree_entered_half_way_and_then_killed(claude, machine):
    terminal = claude.open()
    worktree = claude.folder / ".claude/worktrees/side"
    enter = [use("ToolSearch", query="select:EnterWorktree"), use("EnterWorktree", name="side")]
    claude.model.will(claude.write(), *enter, claude.write("tax.py", worktree), HANG)
    terminal.type("Add a cart")
    terminal.until(claude.model.hanging.is_set)
    terminal.pause(1)
    os.killpg(terminal.child.pid, signal.SIGKILL)
    briefing = claude.next_briefing()
    assert_has_the_work(briefing)
    assert "tax.py" in briefing and "that was on worktree-side, and this is main" in briefing
    assert "since then" not in briefing


def test_sessions_from_before_the_install(bare, machine):
    bare.model.will(bare.write(), "Done.")
    bare.ask("Add a cart")
    assert "engram-hook backfill" in machine.cli("install").stdout
    machine.cli("backfill")
    assert_has_the_work(bare.next_briefing())
