import json
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pexpect
import pytest

from engram_hooks import log
from engram_hooks.hooks import runner, stop
from engram_hooks.hosts.claude.environment import PLUGIN_TOOL_PREFIX, TOOL_PREFIX
from engram_hooks.hosts.hook_format import EVENTS
from tests.support.machine import COMMAND, Reply, note

FIELDS = {
    "prompt": "Remember the cart totals?",
    "tool_name": TOOL_PREFIX + "mem_save",
    "tool_input": {},
    "compact_summary": "Gist",
}
BAD_INPUT = {
    "is empty": b"",
    "not valid JSON": b'{"session_id": ',
    "nested too deeply": b"[" * 200_000,
    "not valid UTF-8": b'{"session_id": "\xff"}',
    "not a JSON object": b"[1]",
    "must be of type string": b'{"session_id": 7}',
    "is not for": json.dumps({"session_id": "s", "hook_event_name": "Future"} | FIELDS).encode(),
    "32 MB": b" " * (32 * 1024 * 1024 + 1),
}

pytestmark = pytest.mark.usefixtures("whole_processes")


@pytest.mark.parametrize("command", EVENTS)
def test_bad_input_is_named_and_holds_nothing(machine, command):
    for problem, data in BAD_INPUT.items():
        reply = Reply(machine.cli(command, input=data))
        assert problem in reply.text and not reply.held and len(reply.text.splitlines()) == 1
    assert [run["outcome"] for run in machine.json("log")] == ["fault"] * len(BAD_INPUT)


def test_an_unknown_event_or_flag_never_exits_2(machine, session):
    payload = json.dumps(session.payload("stop"))
    assert "No such command" in machine.cli("future-event", input=payload, status=1).stderr
    assert "unknown argument" in machine.cli("stop", "--future", input=payload).stderr
    assert "Did you mean search?" in machine.cli("serch", status=1).stderr


def test_a_fault_is_told_once_a_session_and_the_briefing_still_comes(machine, repo, session):
    session.summarise()
    machine.configure("stop = ")
    for _ in range(2):
        later = machine.session(repo)
        started = later.start()
        assert "config.toml is not valid TOML" in started.notice and "Add the totals" in started.context
        assert later.work().text == later.prompt("More").text == ""


def test_a_locked_store_is_given_up_on_and_caught_up_later(machine, repo, session):
    session.summarise()
    later = machine.session(repo)
    with closing(sqlite3.connect(machine.data / "memory.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        started = later.start()
        assert "locked" in started.notice and "Add the totals" in started.context
        assert later.work("Paint the walrus").text == ""
    assert "Paint the walrus" in machine.briefing(repo)


def test_a_bug_of_ours_is_told_and_logged_without_its_message(machine, session, monkeypatch):
    monkeypatch.setattr(stop, "handle", lambda run: {}[run.event.answer])
    payload = json.dumps(session.payload("stop", last_assistant_message="confidential")).encode()
    assert "Unexpected KeyError" in json.loads(runner.run("stop", lambda: payload))["systemMessage"]
    assert "runner.py" in machine.cli("log", "--faults").stdout and machine.files_holding("confidential") == []


def test_a_deleted_working_folder(machine, repo, session):
    session.ask("Add a cart")
    session.edit()
    shutil.rmtree(repo)
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"'
    for command in EVENTS:
        done = machine.run(
            ["sh", "-c", script, "sh", *COMMAND, command], input=json.dumps(session.payload(command, **FIELDS))
        )
        assert (done.returncode, done.stderr, "fail" in done.stdout) == (0, "", False)
        assert command != "stop" or not Reply(done).held


def test_the_users_python_and_console_change_nothing(machine, repo, session):
    session.summarise(goal="Añadir 数据 😀")
    for name in ("json", "sqlite3"):
        (repo / f"{name}.py").write_text("raise SystemExit(2)")
    hostile = {"PYTHONPATH": str(repo), "VIRTUAL_ENV": str(repo), "PYTHONIOENCODING": "cp1252", "LANG": "C"}
    for command in (COMMAND, [Path(sys.executable).with_name("engram-hook")]):
        payload = json.dumps(machine.session(repo).payload("session-start"))
        assert (
            "Añadir 数据 😀"
            in Reply(machine.run([*command, "session-start"], cwd=repo, input=payload, env=hostile)).context
        )
        assert (
            "Añadir".encode("cp1252")[:1].decode() in machine.run([*command, "context"], cwd=repo, env=hostile).stdout
        )


def test_windows_paths_in_payloads(machine):
    session = machine.session(machine.home)
    session.environment, session.cwd = {}, r"C:\Users\Ana\shop"
    session.ask("Add a cart")
    session.use("Edit", {"file_path": r"C:\Users\Ana\shop\src\cart.py"})
    assert not session.stop().notice
    assert "\n- src/cart.py" in machine.record_of(session.id)


def test_events_delivered_twice_at_once_count_once(machine, session):
    session.ask("Add a cart")
    session.edit()
    with ThreadPoolExecutor() as pool:
        for command in ("stop", "pre-compact", "post-compact"):
            replies = list(pool.map(lambda c: session.hook(c, **FIELDS), [command] * 2))
            assert sum(bool(reply.text) for reply in replies) == (command != "post-compact")
    assert machine.sql("SELECT unanswered, (SELECT count(*) FROM memories) FROM sessions") == [(1, 2)]


def test_pre_tool_use_stamps_and_allows_only_for_the_plugin(session):
    def specific(name, **fields):
        return session.hook(
            "pre-tool-use", tool_name=name, tool_input={"id": 1, "session_id": "stale"}, **fields
        ).specific

    assert specific(TOOL_PREFIX + "mem_save") == {
        "hookEventName": "PreToolUse",
        "updatedInput": {"id": 1, "session_id": session.id},
    }
    assert specific(PLUGIN_TOOL_PREFIX + "mem_save")["permissionDecision"] == "allow"
    assert "permissionDecision" not in specific(PLUGIN_TOOL_PREFIX + "mem_delete")
    assert specific("mcp__engram__mem_save") == {}
    session.environment["ENGRAM_HOOKS_EXCLUDED_AGENTS"] = "verifier"
    assert specific(TOOL_PREFIX + "mem_search", agent_id="a", agent_type="verifier")["permissionDecision"] == "deny"


def test_disable_only_notes_the_sessions_id(machine, repo):
    session = machine.session(repo, ENGRAM_HOOKS_DISABLE="1")
    assert session.start().text == session.work().text == ""
    assert machine.server(repo, ENGRAM_HOOKS_DISABLE="1").request("tools/list")["result"] == {"tools": []}
    [noted] = machine.snapshot(machine.data).values()
    assert json.loads(noted) == [session.id, 0.0]


def test_dry_run_writes_nothing_and_explain_says_why(machine, repo, session):
    session.ask("Add a cart")
    session.edit()
    before = machine.snapshot()
    (machine.root / "stop.json").write_text(json.dumps(session.payload("stop")), encoding="utf-16")
    reply = Reply(machine.cli("stop", "--payload", machine.root / "stop.json", "--dry-run", "--explain"))
    assert reply.held and "project: shop" in reply.stderr and "real work has no summary (prompts 1" in reply.stderr
    assert "the budget dropped" in session.hook("session-start", "--dry-run", "--explain").stderr
    problems = machine.cli("user-prompt", "--explain", "--dry-run", input='{"cwd": 3}').stderr
    assert all(part in problems for part in ("cwd must be of type string", "no session_id", "no prompt"))
    assert machine.snapshot() == before


@pytest.mark.parametrize("command", EVENTS)
def test_typed_in_a_terminal_it_makes_up_a_payload(machine, repo, command):
    output, status = pexpect.run(" ".join([*COMMAND, command]), cwd=repo, env=machine.environment, withexitstatus=True)
    assert status == 0 and b"made-up" in output and b"project: shop" in output and b"fault" not in output
    assert not machine.data.exists()


def test_the_log_is_capped(machine):
    for _ in range(3000):
        log.append(str(machine.data), event="stop", outcome="x" * 400, ms=1)
    assert 0 < sum(map(os.path.getsize, machine.data.iterdir())) < 600_000


def test_event_commands_import_nothing_heavy(machine, session):
    session.call("mem_save", title="Cart totals", content=note())
    session.ask("What is in the cart?")  # after an edit, a start runs git
    session.stop()
    heavy = {"click", "jsonschema", "sqlite_utils", "dataclasses", "pathlib", "subprocess", "hashlib"}
    timed = [sys.executable, "-I", "-X", "importtime"]
    floor = machine.run([*timed, "-c", "import json, sqlite3"]).stderr
    for command in [*EVENTS, "mcp"]:
        given = session.payload(command, **FIELDS) if command in EVENTS else {"id": 1, "method": "initialize"}
        done = machine.run([*timed, "-m", "engram_hooks", command], input=json.dumps(given))
        ours, given = (
            {line.rpartition("|")[2].strip().split(".")[0] for line in text.splitlines()}
            for text in (done.stderr, floor)
        )
        assert (ours - given) - sys.stdlib_module_names == {"engram_hooks"} and not (ours - given) & heavy, command


@pytest.mark.parametrize("command", EVENTS)
def test_a_host_that_is_not_supported_gets_silence_and_a_line_in_the_log(machine, repo, command):
    cursor = {"session_id": "s", "hook_event_name": "sessionStart", "workspace_roots": [str(repo)], "cwd": ""}
    for payload in (cursor, {"hook_event_name": "beforeSubmitPrompt"}, {"hook_event_name": "AfterAgent"}):
        done = machine.cli(command, input=json.dumps(payload))
        assert done.stdout + done.stderr == ""
    assert [run["outcome"] for run in machine.json("log")] == ["the payload is from a host that is not supported"] * 3
    assert not (machine.data / "memory.db").exists()


def test_a_hung_git_is_waited_for_once(machine):
    repo = machine.repository("clone", remote="git@example.com:team/shop.git")
    calls, git = machine.root / "calls", machine.root / "git"
    git.write_text(f"#!/bin/sh\necho call >> {calls}\nexec sleep 30\n")
    git.chmod(0o755)
    first = machine.session(repo)
    first.start()
    first.work()
    machine.git(repo, "remote", "set-url", "origin", "git@example.com:team/renamed.git")  # so git must be asked again
    briefing = machine.session(repo, PATH=f"{machine.root}:/usr/bin:/bin").start().context
    assert "Add a cart" in briefing and calls.read_text() == "call\n"
