"""What is particular to Codex, on the real client."""

import json
import shutil
import signal
import time

import pytest

from tests.support.codex import call, memory, patch, script, shell, summary, write
from tests.support.machine import COMMAND, ROOT, note
from tests.support.rollouts import OlderRollout
from tests.support.terminal import ENTER, ESCAPE

pytestmark = pytest.mark.codex


def test_the_gate_asks_once_by_a_block_and_the_answer_stands(codex, machine, repo):
    codex.model.will(write(), "The cart is in cart.py.", "I would rather not.")
    terminal = codex.open()
    terminal.turn("Add a cart", stops=2)
    terminal.sees("the journal")
    assert [outcome.split(":")[0] for outcome in codex.runs("stop")] == ["asked", "released"]
    assert codex.model.shown().count("please save a handoff") == 1 and "Failed" not in terminal.text()
    terminal.exit()
    briefing = machine.briefing(repo)
    assert "The cart is in cart.py." in briefing and "rather not" not in briefing
    codex.model.will(write("tax.py"), "The tax is in tax.py.")
    assert codex.ask("resume", "--last", "Add the tax", ENGRAM_HOOKS_STOP="require") == "The tax is in tax.py."


def test_exec_is_left_alone_unless_asked(codex):
    codex.model.will(write(), "Done.")
    assert codex.ask("Add a cart") == "Done."
    assert "nobody is attending" in codex.runs("stop")[0]
    codex.model.will(write("tax.py"), "Done.", summary(), "Saved.")
    assert codex.ask("Add the tax", ENGRAM_HOOKS_STOP="always") == "Saved."


def test_an_ephemeral_run_leaves_nothing(codex, machine, repo):
    codex.model.will(write(), "It is in cart.py.")
    assert codex.ask("--ephemeral", "Add a cart") == "It is in cart.py."
    assert machine.files_holding("Add a cart") == [] and machine.json("log", "--faults") == []


def test_the_record_has_what_claude_codes_would(codex, machine, repo):
    machine.commit(repo, "old.py", "old\n")
    tasks = [{"step": "Write it", "status": "completed"}, {"step": "Total it", "status": "in_progress"}]
    codex.model.will(
        call("update_plan", plan=tasks),
        write(),
        shell("git add . && git -c user.name=T -c user.email=t@example.com commit -m 'Add the cart'"),
        patch("*** Delete File: old.py"),
        shell("echo 'x = 1' > made.py"),
        shell("python3 -m unittest no_such_module"),
        "It fails.",
    )
    codex.ask("Add a cart. DB_PASSWORD=hunter2hunter2")
    briefing = machine.briefing(repo)
    for fact in (
        "python3 -m unittest no_such_module FAILED",
        "Total it",
        "Add the cart",
        "old.py (deleted)",
        "made.py",
    ):
        assert fact in briefing
    assert "Write it" not in briefing and machine.files_holding("hunter2") == []


def test_the_protocols_core_and_the_tools_reach_the_model(codex, machine, repo):
    codex.model.will(memory("mem_save", title="Cents", content=note()), memory("mem_delete", id=1), "Done.")
    codex.ask("--sandbox", "read-only", "Remember that")  # with full access, Codex asks nothing
    shown = codex.model.shown()
    assert "mem_session_summary after real work, before your final answer" in shown
    assert "#1 saved" in shown and "approval" in shown.rpartition("mem_delete")[2]
    [(session, host)] = machine.sql(
        "SELECT session_id, host FROM memories JOIN sessions ON sessions.id = session_id LIMIT 1"
    )
    assert host == "codex" and list(codex.home.glob(f"sessions/*/*/*/*{session}.jsonl"))
    assert machine.json("show", "1", cwd=repo)["title"] == "Cents"


def test_the_hooks_and_the_server_share_a_store_that_was_moved(codex, machine):
    codex.model.will(summary(), "Done.")
    codex.ask("Add a cart", ENGRAM_HOOKS_HOME=str(machine.root / "elsewhere"))
    assert "saved (summary)" in codex.model.shown()
    assert machine.sql("SELECT count(*) FROM sessions") == [(0,)]


def test_a_subagents_edit_counts_and_it_cannot_set_the_summary(codex, machine, repo):
    codex.model.subagents_replies.extend([write("tax.py"), summary(goal="A usurper"), "Written."])
    wait = shell("while [ ! -e tax.py ]; do sleep 0.1; done; sleep 3")
    codex.model.will(call("spawn_agent", "multi_agent_v1", message="Write the tax"), wait, "Delegated.")
    codex.ask("Add the tax")
    assert "Only the main agent" in json.dumps(codex.model.requests)
    briefing = machine.briefing(repo)
    assert "Person: Add the tax" in briefing and "tax.py" in briefing and "usurper" not in briefing
    machine.cli("backfill")
    assert len(machine.json("sessions", cwd=repo)) == 1


def test_a_rewound_turn_is_withdrawn(codex, machine, repo):
    codex.model.will("Planned.", summary(next_steps="Paint the walrus"), "Painted.", "Counted.")
    terminal = codex.open()
    terminal.turn("Plan the cart")
    terminal.turn("Use a zebra")
    terminal.press(ESCAPE, ESCAPE, ENTER)
    terminal.sees("reverted")
    terminal.press("\x15")  # clears the prompt that it offers again
    terminal.turn("Count the items")
    terminal.close()
    briefing = machine.briefing(repo)
    assert "Count the items" in briefing and "Plan the cart" in briefing
    assert "zebra" not in briefing and "walrus" not in briefing


def test_plan_mode_is_not_held_and_its_answers_are_kept(codex, machine, repo):
    options = [{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "A file"}]
    question = {"id": "db", "header": "Store", "question": "Which database?", "options": options}
    plan = "<proposed_plan>\n# The cart\n- Make the table\n</proposed_plan>"
    codex.model.will(call("request_user_input", questions=[question]), plan, write(), "Made.")
    codex.environment["ENGRAM_HOOKS_STOP"] = "always"
    terminal = codex.open()
    terminal.type("/plan")
    terminal.type("Plan the cart")
    terminal.sees("Which database?")
    terminal.press(ENTER)
    terminal.sees("Implement this plan")
    assert "plan mode" in codex.runs("stop")[0]
    terminal.press(ENTER)
    terminal.until(lambda: len(codex.runs("stop")) == 3)
    terminal.close()
    briefing = machine.briefing(repo)
    assert (
        '"Which database?": Postgres' in briefing
        and "Plan that the person accepted" in briefing
        and "Make the table" in briefing
    )


def test_off_and_backfill(bare, machine, repo):
    bare.model.will(write(), "Done.")
    bare.ask("Add a cart")
    bare.folder = secret = machine.repository("secret")
    bare.model.will(write(), "Done.")
    bare.ask("Paint the walrus")
    machine.cli("off", cwd=secret)
    assert "1 read" in machine.cli("backfill").stdout and machine.files_holding("walrus") == []
    briefing = machine.briefing(repo)
    assert "Person: Add a cart" in briefing and "main, just now, in Codex, scripted run" in briefing


def test_a_session_in_the_older_format_is_resumed_with_its_past(codex, machine, repo):
    older = OlderRollout(machine, repo)
    older.ask("Add a cart")
    older.edit()
    older.say("The cart is in cart.py.")
    codex.model.will(write("tax.py"), "The tax is in tax.py.")
    assert codex.ask("resume", older.id, "Add the tax") == "The tax is in tax.py."
    assert machine.sql("SELECT request, answer FROM turns ORDER BY number") == [
        ("Add a cart", "The cart is in cart.py."),
        ("Add the tax", "The tax is in tax.py."),
    ]
    assert "Uncommitted: tax.py, cart.py" in machine.briefing(repo)


def test_hooks_that_were_copied_from_claude_code_still_record_the_work(bare, machine, repo):
    machine.cli("install")
    (bare.home / "hooks.json").write_text(
        json.dumps({"hooks": json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]})
    )
    bare.review()
    bare.model.will(write(), "Done.")
    assert bare.ask("Add a cart", ENGRAM_HOOKS_STOP="always") == "Done."  # it has no tool to ask for
    assert "in Codex" in machine.briefing(repo)
    assert "install --host codex" in machine.cli("doctor", status=1).stdout


@pytest.mark.parametrize("flags", [[], ["--dangerously-bypass-approvals-and-sandbox"]])
def test_the_model_cannot_say_yes_for_the_person(codex, repo, store, flags):
    store.save("Cents", note(), type="preference")  # so short that the dialog needs no field to show it
    typed = shell(f"(sleep 1; echo y) | script -qc '{' '.join(COMMAND)} promote 1 --to a.md' /dev/null")
    codex.model.will(typed, memory("mem_promote", id=1, to="a.md"), "Refused.")
    codex.ask(*flags, "Move that to the docs")
    assert "the yes must be the person's" in codex.model.shown() and "nothing was written" in codex.model.shown()
    assert not (repo / "a.md").exists()


@pytest.mark.parametrize("key", [ENTER, ESCAPE], ids=["yes", "no"])
def test_the_persons_dialog_decides(codex, repo, store, key):
    store.save("Cents", note(), type="preference")
    codex.model.will(memory("mem_promote", id=1, to="a.md"), "Told.")
    terminal = codex.open("--ask-for-approval", "on-request")
    terminal.type("Move that to the docs")
    terminal.sees("Submit to say yes")
    assert "Prices are cents" in terminal.text() and not (repo / "a.md").exists()
    terminal.press(key)
    terminal.sees("Told.")
    assert (repo / "a.md").exists() == (key == ENTER)


def test_calls_from_a_script_are_read_too(codex, machine, repo):
    codex.model.will(script(summary()), script(write(), shell("python3 -m unittest no_such_module")), "It fails.")
    codex.ask("--model", "gpt-6-sol", "Add a cart")
    briefing = machine.briefing(repo)
    assert "no_such_module FAILED" in briefing and "Uncommitted: cart.py" in briefing and "Add the totals" in briefing


def test_a_rewind_to_the_first_turn_is_withdrawn_before_the_next_briefing(codex, machine, repo):
    codex.model.will(summary(goal="A walrus", next_steps="Paint the walrus"), "Planned.", "Counted.")
    terminal = codex.open()
    terminal.turn("Plan a walrus")
    terminal.press(ESCAPE, ESCAPE, ENTER)
    terminal.sees("reverted")
    terminal.press("\x15")
    terminal.turn("Count the items")
    assert "walrus" not in codex.model.shown() and "Untitled" not in codex.model.shown()
    terminal.close()
    briefing = machine.briefing(repo)
    assert "Count the items" in briefing and "walrus" not in briefing


def test_the_clients_own_commands_are_named_and_a_side_chat_is_not_kept(codex, machine, repo):
    verdict = {"findings": [], "overall_correctness": "patch is incorrect", "overall_confidence_score": 1}
    codex.model.subagents_replies.append(json.dumps(verdict | {"overall_explanation": "The VAT is wrong"}))
    terminal = codex.open()
    terminal.turn("/init")
    terminal.type("/review check the cart")
    terminal.sees("The VAT is wrong")
    terminal.pause(1)
    terminal.turn("/side Are zebras striped?")
    terminal.close()
    machine.cli("backfill")
    briefing = machine.briefing(repo)
    assert "Person: /review check the cart" in briefing and "Model: The VAT is wrong" in briefing
    assert "/init" in machine.cli("show", "1", cwd=repo).stdout and "AGENTS.md" not in briefing
    assert "zebras" not in briefing


@pytest.mark.parametrize("how", ["viewed", "viewed from a script", "attached"])
def test_an_image_from_a_project_that_is_off_keeps_its_turn_out(codex, machine, how):
    secret = machine.repository("pay roll")
    machine.cli("off", cwd=secret)
    image = shutil.copy(ROOT / "docs/view.png", secret)
    view = call("view_image", path=image)
    replies, flags = {
        "viewed": ([view], []),
        "viewed from a script": ([script(view)], ["--model", "gpt-6-sol"]),
        "attached": ([], ["--image", image]),
    }[how]
    codex.model.will(*replies, "It shows a walrus.")
    assert codex.ask("What does it show?", *flags) == "It shows a walrus."
    assert machine.files_holding("walrus") == []


def test_a_command_that_outlives_its_turn_claims_no_files(codex, machine, repo):
    codex.model.will(shell("sh -c 'until [ -e mine.py ]; do sleep 0.1; done'", yield_time_ms=300), "It is running.")
    terminal = codex.open()
    terminal.turn("Start the dev server")
    terminal.pause(1)  # Codex ends the turn a moment after its Stop hook
    (repo / "mine.py").write_text("by hand\n")
    terminal.pause(2)
    terminal.turn("What is this project?")
    assert all(outcome.startswith("released") for outcome in codex.runs("stop"))
    assert "mine.py" not in machine.briefing(repo).replace("-e mine.py", "")


def test_a_command_that_an_interruption_kills_is_the_last_action(codex, machine, repo):
    codex.model.will(script(write(), shell("touch began; sleep 40", yield_time_ms=30_000)))
    process = codex.start("exec", "--model", "gpt-6-sol", "Regenerate the client")
    while not (repo / "began").exists():
        assert process.poll() is None
        time.sleep(0.1)
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    process.wait(60)
    briefing = machine.briefing(repo)
    assert "sleep 40 (did not run to its end)" in briefing and "Interrupted here by the person" in briefing


def test_a_daemon_that_was_started_with_memory_off_says_so(codex):
    codex.use_the_daemon()
    codex.environment["ENGRAM_HOOKS_DISABLE"] = "1"
    terminal = codex.open()
    terminal.type("Hello")
    terminal.sees("memory is off in every session")
