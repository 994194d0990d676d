"""The real OpenCode client, on a scripted model. That proves the wiring, and not that a real model obeys."""

import json
import sys

import pytest

from engram_hooks import Store
from tests.support.machine import SUMMARY, note
from tests.support.model import HANG, use
from tests.support.opencode import memory, shell, spare_the_download, summary
from tests.support.terminal import ESCAPE

pytestmark = pytest.mark.opencode


def test_a_run_is_briefed_and_reminded_and_recorded(machine, repo, store, opencode):
    store.summarise(**SUMMARY | {"goal": "Paint the narwhal"})
    store.save("Refund webhooks retry twice", note("Refund webhooks retry twice"))
    (repo / "pytest").write_text("#!/bin/sh\necho 'FAILED test_cart.py::test_total - KeyError'; exit 1")
    (repo / "pytest").chmod(0o755)
    machine.commit(repo, "tax.py", "rate = 1\n")
    steps = [
        ["Looking.", opencode.write()],
        shell("printf 's/1/2/' | sed -i -f - tax.py"),
        shell("./pytest -q"),
    ]
    opencode.model.will(*steps, memory("mem_save", title="Cents", content=note()), "One test fails.")
    opencode.ask('Why do the "refund" webhooks retry twice?')
    shown = opencode.model.shown()
    assert shown.count("Open work:\n#1 Paint the narwhal") == 1 and "Possibly related earlier work" in shown
    assert opencode.model.titles and not any("engram-memory" in title for title in opencode.model.titles)
    [session] = [each for each in machine.json("sessions", cwd=repo) if each["host"] == "opencode"]
    record = machine.record_of(session["id"])
    for fact in (
        'Person: Why do the "refund" webhooks',
        "Model: One test fails.",
        "- cart.py",
        "- tax.py",
        "KeyError",
    ):
        assert fact in record
    assert store.search("cents", type="discovery")[0].memory.session_id == session["id"]
    assert (session["ending"], session["attended"]) == ("closed", False) and machine.json("log", "--faults") == []
    assert "// The person's own" in opencode.settings.read_text()


def test_a_compaction_is_stored_and_the_briefing_outlasts_it(machine, store, opencode):
    store.save("Tabs", note("Indent with tabs"), type="preference")
    opencode.model.context_tokens.append(199_000)
    opencode.model.will(opencode.write(), "Done.")
    opencode.ask("Add a cart")
    assert "Omit <engram-memory>" in opencode.model.compactions[0]
    assert "Add the walrus" in opencode.model.shown() and "Indent with tabs" in opencode.model.shown()
    assert "Add the walrus" in store.latest(type="compaction")[0].content


def test_a_subagent_gets_the_rules_and_a_verifier_nothing(machine, repo, store, opencode):
    def task(agent):
        return use("task", description="A task", prompt="Do it", subagent_type=agent)

    store.save("Tabs", note("Indent with tabs"), type="preference")
    store.summarise(**SUMMARY | {"goal": "Paint the narwhal"})
    opencode.model.will(task("general"), opencode.write("tax.py"), summary(goal="Theirs"), "Did it.")
    opencode.model.will(task("verifier"), memory("mem_search", query="tabs"), "Checked.", summary(), "Done.")
    opencode.ask("Add a cart")
    helper, verifier = opencode.model.shown(3), opencode.model.shown(6)
    assert "Indent with tabs" in helper and "narwhal" not in helper and "Only the main agent" in helper
    assert "Indent" not in verifier and "engram-memory" not in verifier and "excluded_agents" in verifier
    [session] = [each for each in machine.json("sessions", cwd=repo) if each["host"] == "opencode"]
    assert session["title"] == "Add a cart" and "tax.py" in machine.record_of(session["id"])


def test_in_the_terminal_an_owed_summary_is_asked_for_with_the_next_prompt(machine, repo, opencode):
    opencode.model.will(opencode.write(), "Done.", summary(), "Named.", opencode.write("tax.py"), HANG)
    terminal = opencode.open()
    terminal.turn("Add a cart")
    terminal.pause(1)
    assert len(opencode.model.requests) == 2 and "please save a handoff" not in opencode.model.shown()
    terminal.turn("Name the cart")
    assert "please save a handoff" in opencode.model.shown(2) and opencode.runs("stop")[-1].startswith("released")
    terminal.type("Add the tax")
    terminal.until(opencode.model.hanging.is_set)
    terminal.press(ESCAPE, ESCAPE)
    terminal.until(lambda: len(opencode.runs("stop")) > 2)
    terminal.pause(1)
    terminal.close()
    briefing = machine.briefing(repo)
    assert all(
        fact in briefing for fact in ("Add the totals", "Add the tax", "tax.py", "Interrupted here by the person")
    )
    assert opencode.model.shown().count("please save a handoff") == 1


@pytest.mark.parametrize("fault", ["missing", "broken", "slow"])
def test_it_works_on_without_python_and_logs_why(machine, opencode, fault):
    python, plugin = machine.root / "python", opencode.settings.parent / "plugins/engram-hooks.js"
    if fault != "missing":
        python.write_text("#!/bin/sh\n" + {"broken": "echo '{'", "slow": "exec sleep 60"}[fault])
        python.chmod(0o755)
    plugin.write_text(plugin.read_text().replace(json.dumps(sys.executable), json.dumps(str(python))))
    opencode.model.will("Still here.")
    printed, logged = opencode.ask("Add a cart")
    assert "Still here." in printed and "the session-start hook failed" in logged


def test_backfill_brings_in_sessions_and_forks_once_and_leaves_the_database_alone(machine, repo, bare):
    bare.model.will(bare.write(), "Done.", "Forked.")
    bare.ask("Add a cart")
    bare.ask("--continue", "--fork", "Name the cart")
    before = {path: data for path, data in machine.snapshot(bare.database.parent).items() if "-shm" not in path.name}
    assert "2 read" in machine.cli("backfill").stdout and "2 already known" in machine.cli("backfill").stdout
    records = Store(repo).latest(type="automatic")
    assert sorted(turn.request for each in records for turn in Store(repo).turns(each.id)) == [
        "Add a cart",
        "Name the cart",
    ]
    assert before.items() <= machine.snapshot(bare.database.parent).items()


@pytest.mark.parametrize("scope", ["project", "local"])
def test_a_projects_own_wiring_works(machine, repo, store, bare, scope):
    machine.environment["PATH"] += f":{sys.prefix}/bin"
    spare_the_download(repo / ".opencode")
    machine.cli("install", "--host", "opencode", "--scope", scope, cwd=repo)
    store.save("Tabs", note("Indent with tabs"), type="preference")
    bare.model.will(summary(), memory("mem_delete", id=1))
    bare.ask("Add a cart")
    assert "Indent with tabs" in bare.model.shown() and store.next() and store.get(1)  # nobody allowed the deletion


def test_doctor_judges_by_the_latest_session(machine, opencode):
    opencode.ask("--pure", "Hello")
    assert "ran no hook of ours" in machine.cli("doctor", status=1).stdout
    opencode.ask("Hello")
    assert "No check failed" in machine.cli("doctor").stdout
