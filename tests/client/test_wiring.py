import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.claude import summary
from tests.support.machine import ROOT
from tests.support.terminal import ENTER, Terminal

pytestmark = [pytest.mark.client, pytest.mark.slow]


def our_server(events):
    started = next(event for event in events if event.get("subtype") == "init")
    return [server["status"] for server in started["mcp_servers"]], [t for t in started["tools"] if "__mem_" in t]


@pytest.mark.parametrize("scope", ["project", "local"])
def test_the_main_job_runs_in_each_scope(bare, machine, scope):
    machine.cli("install", "--scope", scope, cwd=bare.folder)
    bare.model.will(bare.write(), "Done.", summary(), "Saved.")
    bare.ask("Add a cart", ENGRAM_HOOKS_STOP="always")
    assert ".1 Add the totals" in bare.next_briefing()


def as_a_teammate(machine, client):
    """With the project's files, and nothing that `install` left in the home folder."""
    state = (machine.home / ".claude.json").read_text()
    machine.cli("install", "--scope", "project", cwd=client.folder)
    (machine.home / ".claude.json").write_text(state)
    shutil.rmtree(machine.data)


def test_a_teammate_without_the_package_declines_once_and_then_notices_nothing(bare, machine):
    as_a_teammate(machine, bare)
    terminal = Terminal(bare, [])
    machine.cleanup.callback(terminal.close)
    terminal.move_to("Continue without")
    terminal.press(ENTER)
    terminal.until(lambda: (bare.folder / ".claude/settings.local.json").exists())
    events = bare.ask("Hello")
    assert our_server(events) == ([], [])
    hooks = [event for event in events if event.get("subtype") == "hook_response"]
    assert hooks and all((hook["exit_code"], hook["stdout"], hook["stderr"]) == (0, "", "") for hook in hooks)


def test_whoever_installed_project_scope_has_the_tools_whatever_they_answered(bare, machine):
    machine.cli("install", "--scope", "project", cwd=bare.folder)
    (bare.folder / ".claude/settings.local.json").write_text('{"disabledMcpjsonServers": ["engram-hooks"]}')
    assert len(our_server(bare.ask("Hello"))[1]) == 11
    machine.cli("doctor", cwd=bare.folder)


def test_a_teammate_with_the_command_on_path_has_nothing_to_install(bare, machine):
    as_a_teammate(machine, bare)
    bare.environment["PATH"] = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    bare.model.will(bare.write(), "Done.", summary(), "Saved.")
    bare.ask("Add a cart", "--allowedTools", "mcp__engram-hooks", ENGRAM_HOOKS_STOP="always")
    assert ".1 Add the totals" in bare.next_briefing()


def test_hooks_wired_in_two_places_count_once(claude, machine):
    machine.cli("install", "--scope", "project", cwd=claude.folder)
    claude.model.will(claude.write(), "Done.", "No.", "Still no.")
    claude.ask("Add a cart", ENGRAM_HOOKS_STOP="always")
    shown = claude.model.shown()
    assert shown.count("<engram-memory>") == shown.count("please save a handoff") == 1
    outcomes = sorted(outcome.split(":")[0] for outcome in claude.runs("stop"))
    assert outcomes == ["asked", "blocked", "delivered twice", "delivered twice", "delivered twice", "released"]


@pytest.mark.parametrize("gone", ["package", "interpreter"])
def test_prompts_and_compaction_work_once_the_package_is_deleted(claude, machine, gone):
    path = machine.home / ".claude/settings.json"
    old, new = ("engram_hooks", "deleted_package") if gone == "package" else (sys.executable, "/deleted/python")
    path.write_text(path.read_text().replace(old, new))
    claude.model.will(claude.write(), "Still here.")
    result = claude.ask("Hello")[-1]
    claude.ask("/compact", "--resume", result["session_id"])
    assert result["result"] == "Still here."
    assert len(claude.model.compactions) == 1 and claude.runs("user-prompt") == []


def test_hooks_survive_an_environment_rebuilt_for_another_python(claude, machine):
    path = machine.home / ".claude/settings.json"
    wired = path.read_text()
    assert f" {shlex.quote(str(ROOT))} " in wired
    path.write_text(wired.replace(f" {shlex.quote(str(ROOT))} ", " /gone/python3.10/site-packages "))
    claude.model.will("Hello.")
    claude.ask("Hello")
    assert "<engram-memory>" in claude.model.shown()
