"""The shapes that the record is read from, as the real client writes them."""

import json
import os
import re
import signal

import pytest

from engram_hooks import Store
from tests.support.claude import summary
from tests.support.machine import in_order
from tests.support.model import HANG, use
from tests.support.terminal import ENTER, ESCAPE, TAB, UP

pytestmark = [pytest.mark.client, pytest.mark.slow]


@pytest.fixture
def quiet(claude, machine):
    """The client, never asked for a summary."""
    machine.configure('stop = "off"')
    return claude


def bash(command):
    return use("Bash", command=command)


def fake_tool(machine, name, output, status):
    path = machine.root / name
    path.write_text(f"#!/bin/sh\necho '{output}'\nexit {status}\n")
    path.chmod(0o700)
    return path


@pytest.mark.parametrize("mode", ["default", None], ids=["default mode", "auto mode"])
def test_a_shell_edit_is_work(claude, machine, mode):
    machine.commit(claude.folder, "dirty.py", "committed")
    (claude.folder / "dirty.py").write_text("the person's own change")
    claude.permit("Bash", mode=mode)
    terminal = claude.open()
    claude.model.will(bash("sed -i s/shop/store/ README.md"), "Renamed.", "No.", "Still no.")
    terminal.turn("Rename the shop", stops=3)
    terminal.exit()
    assert claude.runs("stop")[0].startswith("asked")
    assert "Uncommitted: README.md\n" in claude.next_briefing()


def test_a_rename_is_listed_after_the_terminal_is_closed(claude):
    terminal = claude.open()
    claude.model.will(bash("git mv README.md GUIDE.md"), HANG)
    terminal.type("Rename the readme")
    terminal.until(claude.model.hanging.is_set)
    terminal.pause(1)
    terminal.child.kill(signal.SIGHUP)
    terminal.until(lambda: not terminal.child.isalive())
    assert "Uncommitted: README.md (deleted), GUIDE.md" in claude.next_briefing()


def test_failures_outlast_a_pipe_a_grep_and_an_escape(claude, machine):
    pytest_ = fake_tool(machine, "pytest", "FAILED tests/test_cfg.py::test_keys - KeyError", 1)
    tsc = fake_tool(machine, "tsc", "cart.ts(3,5): error TS2322: Wrong type", 2)
    terminal = claude.open()
    claude.model.will(bash(f"{pytest_} -q"), bash(f"{tsc} | head"), bash("grep shop README.md"), HANG)
    terminal.type("Rename the keys")
    terminal.until(claude.model.hanging.is_set)
    terminal.press(ESCAPE)
    terminal.sees("Interrupted")
    terminal.exit()
    briefing = claude.next_briefing()
    assert all(part in briefing for part in ("test_keys - KeyError", "error TS2322", "Interrupted here by the person"))


def test_a_pass_follows_the_words_before_it_after_a_kill(claude, machine):
    terminal = claude.open()
    claude.model.will(["Now the tests.", bash(str(fake_tool(machine, "pytest", "18 passed in 0.3s", 0)))], HANG)
    terminal.type("Finish it")
    terminal.until(claude.model.hanging.is_set)
    terminal.pause(1)
    os.killpg(terminal.child.pid, signal.SIGKILL)
    assert re.search(r"Model: Now the tests.\nThen: ran \S+ \(18 passed", claude.next_briefing())


def test_a_dialogs_answer_and_a_refusals_reason(quiet):
    quiet.permit()
    options = [{"label": label, "description": label} for label in ("RabbitMQ", "Kafka")]
    question = {"question": "Which queue?", "header": "Queue", "multiSelect": False, "options": options}
    terminal = quiet.open()
    quiet.model.will(use("AskUserQuestion", questions=[question]), bash("psql -c 'drop table ledger'"), "Understood.")
    terminal.type("Add a queue")
    terminal.sees("Kafka")
    terminal.press(ENTER)
    terminal.move_to(". No")
    terminal.press(TAB)
    terminal.turn("never touch the ledger tables")
    terminal.exit()
    briefing = quiet.next_briefing()
    assert 'asked "Which queue?": RabbitMQ' in briefing and "): never touch the ledger tables" in briefing


def test_a_refused_plan_with_the_config_folder_moved(bare, machine):
    folder = machine.home / ".claude-work"
    (machine.home / ".claude").rename(folder)
    (machine.home / ".claude.json").rename(folder / ".claude.json")
    bare.environment["CLAUDE_CONFIG_DIR"] = str(folder)
    machine.cli("install", env={"CLAUDE_CONFIG_DIR": str(folder)})
    terminal = bare.open("--permission-mode", "plan")
    terminal.turn("Support sizes")
    path = re.search(r"/\S+/plans/\S+\.md", bare.model.shown())[0]
    plan = use("Write", file_path=path, content="# Sizes\n1. Patch the old parser")
    bare.model.will(plan, use("ToolSearch", query="select:ExitPlanMode"), use("ExitPlanMode"), "I will plan again.")
    terminal.type("go on")
    terminal.move_to("Tell Claude")
    terminal.turn("make a new module, and no fractional sizes")
    terminal.exit()
    briefing = bare.next_briefing()
    assert "Plan: Sizes /" in briefing and "make a new module, and no fractional sizes" in briefing
    assert ".claude-work" not in briefing


def test_what_the_person_typed_among_pastes_and_local_commands(quiet):
    terminal = quiet.open()
    quiet.model.will("Typed like a tag.", "I can 1) retry or 2) queue the job", "Queued.", "A reply to ls.")
    terminal.turn("<bash-input>ls</bash-input> is shown raw")
    terminal.press("\x1b[200~" + "\n".join(f"ERROR line {n}" for n in range(60)) + "\x1b[201~")
    terminal.turn(" and keep the retry limit at 3")
    terminal.turn("option 2")
    terminal.type("/export out.txt")
    terminal.sees("exported")
    terminal.press("!")
    terminal.type("ls")
    terminal.pause(2)
    terminal.exit()
    briefing = quiet.next_briefing()
    assert in_order(briefing, "2) queue the job", "Person: option 2\nModel: Queued.")
    assert "and keep the retry limit at 3" in briefing
    quiet.skip_if_oldest("marks around a paste, or origin on a typed prompt")
    assert "[pasted 60 lines] and keep the retry limit at 3" in briefing and "is shown raw" in briefing
    assert not any(part in briefing for part in ("ERROR", "export", "reply to ls"))


def test_a_rewind_withdraws_the_work_and_its_summary(quiet):
    terminal = quiet.open()
    moved = summary(goal="Move to MongoDB", accomplished="Moved", next_steps="Drop postgres")
    quiet.model.will(quiet.write("mongo.py"), moved, "Moved.", quiet.write("index.sql"), "Indexed.")
    terminal.turn("Move to MongoDB")
    terminal.type("/rewind")
    terminal.press(UP, ENTER)
    terminal.sees("Restore conversation")
    terminal.press(ENTER, "", "\x15")  # the last clears the prompt that comes back
    terminal.turn("Add an index")
    terminal.exit()
    briefing = quiet.next_briefing()
    assert "index.sql" in briefing and "mongo" not in briefing.lower() and "postgres" not in briefing


def test_the_last_answer_under_a_goal(quiet):
    terminal = quiet.open()
    quiet.model.will("2 still fail", "All 40 pass")
    quiet.model.verdicts.extend([{"ok": False, "reason": "2 fail"}, {"ok": True, "reason": "They pass"}])
    terminal.turn("/goal all tests pass", stops=2)
    terminal.exit()
    assert "Person: /goal all tests pass\nModel: All 40 pass" in quiet.next_briefing()


def test_the_last_answer_when_another_hook_holds_beside_ours(claude, machine):
    path = machine.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    once = f"mkdir {machine.root}/held 2>/dev/null || exit 0; echo 'Tests still fail' >&2; exit 2"
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": once}]})
    path.write_text(json.dumps(settings))
    terminal = claude.open()
    claude.model.will(claude.write(), "2 still fail", summary(), "All 40 pass")
    terminal.turn("Make the tests pass", stops=2)
    terminal.exit()
    if claude.is_oldest():  # its SessionEnd gets no payload, so the next start reads the end of the transcript
        claude.next_briefing()
    assert [turn.answer for turn in Store(claude.folder).turns(1)] == ["All 40 pass"]


def test_a_question_is_shown_again_after_the_handoff(claude):
    terminal = claude.open()
    claude.model.will(claude.write(), "Should prices be cents?", summary(end_turn=True), "Saved the handoff.")
    terminal.turn("Add a cart", stops=2)
    terminal.sees("Still waiting for your answer: Should prices be cents?")
    assert ("repeating your question" in claude.model.shown()) is claude.is_oldest()
