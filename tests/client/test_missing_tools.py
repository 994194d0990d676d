"""Doctor and the gate must see what the client shows its model."""

import json
import shlex

import pytest

from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.client.test_wiring import our_server
from tests.support.claude import CLIENT, summary
from tests.support.model import use

pytestmark = [pytest.mark.client, pytest.mark.slow]
CAUSES = [
    "disabledMcpServers",
    "deniedMcpServers",
    "allowedMcpServers",
    "deny rule",
    ".config.json",
    ".mcp.json",
    "registered",
]


def change(path, *key, to):
    document = inner = json.loads(path.read_text())
    for name in key[:-1]:
        inner = inner[name]
    inner[key[-1]] = to
    path.write_text(json.dumps(document))


@pytest.mark.parametrize("cause", CAUSES)
def test_without_the_tool_doctor_fails_and_stop_asks_for_nothing(claude, machine, cause):
    settings, state = machine.home / ".claude/settings.json", machine.home / ".claude.json"
    if cause == "disabledMcpServers":
        change(state, "projects", str(claude.folder), cause, to=["engram-hooks"])
    elif cause == "deniedMcpServers":
        change(settings, cause, to=[{"serverName": "engram-hooks"}])
    elif cause == "allowedMcpServers":
        change(settings, cause, to=[{"serverName": "github"}])
    elif cause == ".mcp.json":
        (claude.folder / cause).write_text('{"mcpServers": {"engram-hooks": {"command": "engram-hook"}}}')
    elif cause == "deny rule":
        claude.skip_if_oldest("wildcards in deny rules")
        change(settings, "permissions", "deny", to=["mcp__*"])
    elif cause == ".config.json":
        (machine.home / ".claude/.config.json").write_text("{}")
    else:
        change(state, "mcpServers", to={})
    claude.model.will(claude.write(), "Done.")
    assert our_server(claude.ask("Add a cart", ENGRAM_HOOKS_STOP="always"))[1] == []
    [outcome] = claude.runs("stop")
    assert outcome.startswith("released: the model does not have the summary tool")
    [failure] = [each for each in machine.json("doctor", cwd=claude.folder, status=1) if each["status"] == "failed"]
    assert cause in failure["detail"]


@pytest.mark.parametrize("cause", ["--strict-mcp-config", "--disallowedTools=mcp__engram-hooks", "a server that dies"])
def test_what_no_settings_file_shows_is_read_from_the_transcript(claude, machine, cause):
    claude.skip_if_oldest("list of tools in its transcript")
    flags = [cause]
    if cause == "a server that dies":
        flags = []
        change(machine.home / ".claude.json", "mcpServers", "engram-hooks", "args", to=["-c", "exit(1)"])
    claude.model.will(use("Bash", command=f"echo {TOOL_PREFIX}mem_session_summary"), claude.write(), "Done.")
    claude.open(*flags).turn("Add a cart")
    [outcome] = claude.runs("stop")
    assert outcome.startswith("released: the model does not have the summary tool")
    report = machine.run([*machine.command, "doctor"], cwd=claude.folder).stdout
    assert ("exit status 1" if cause == "a server that dies" else "did not have mem_session_summary") in report


def test_a_session_that_is_resumed_without_the_tools_is_not_asked(claude):
    claude.skip_if_oldest("list of tools in its transcript")
    claude.ask("Hello")
    claude.model.will(claude.write(), "Done.")
    claude.ask("Add a cart", "--continue", "--strict-mcp-config", ENGRAM_HOOKS_STOP="always")
    assert claude.runs("stop")[1].startswith("released: the model does not have the summary tool")
    claude.model.will("Hello again.", summary(), "Saved.")
    claude.ask("Hello", "--continue", ENGRAM_HOOKS_STOP="always")
    assert claude.runs("stop")[2].startswith("asked")


def test_the_gate_waits_while_the_server_is_down_and_asks_once_it_is_back(claude):
    claude.skip_if_oldest("list of tools in its transcript")
    claude.model.will("Hello.", claude.write(), summary(), "It did not save.", "Hello again.", summary(), "Saved.")
    terminal = claude.open()
    terminal.turn("Say hello")
    terminal.type("/mcp disable engram-hooks")
    terminal.pause(2)
    terminal.turn("Add a cart")
    terminal.type("/mcp enable engram-hooks")
    terminal.pause(3)
    terminal.turn("Say it again", stops=2)
    assert [outcome.partition(":")[0] for outcome in claude.runs("stop")[:3]] == ["released", "released", "asked"]


def test_a_server_that_comes_up_after_the_first_turn_is_asked_for_a_summary(claude, machine):
    go = machine.root / "go"
    late = f"until [ -e {go} ]; do sleep 0.1; done; exec {shlex.join(machine.command)} mcp"
    change(machine.home / ".claude.json", "mcpServers", "engram-hooks", to={"command": "sh", "args": ["-c", late]})
    claude.model.will("Hello.", claude.write(), "Done.", summary(), "Saved.")
    terminal = claude.open()
    terminal.turn("Say hello")
    assert "mem_session_summary" not in json.dumps(claude.model.requests[-1]["tools"])
    go.touch()
    terminal.pause(3)
    terminal.turn("Add a cart", stops=2)
    assert claude.runs("stop")[1].startswith("asked")
    assert "did not have" not in machine.cli("doctor", cwd=claude.folder).stdout


def test_install_uses_the_state_file_that_the_client_reads(claude, machine):
    (machine.home / ".claude/.config.json").write_text("{}")
    machine.cli("install")
    machine.cli("doctor", cwd=claude.folder)
    assert len(our_server(claude.ask("Hello"))[1]) == 11
    machine.cli("uninstall")
    assert [
        path for path, data in machine.snapshot().items() if b'"engram_hooks"' in data and "json" in path.suffix
    ] == []


@pytest.mark.parametrize("place", ["subfolder", "worktree"])
def test_local_scope_covers_the_whole_repository_and_doctor_knows(bare, machine, repo, place):
    machine.cli("install", "--scope", "local", cwd=repo)
    if place == "subfolder":
        bare.folder = repo / "src"
        bare.folder.mkdir()
    else:
        bare.folder = machine.root / "worktree"
        machine.git(repo, "worktree", "add", "-q", bare.folder)
    bare.model.will(bare.write(), "Done.", summary(), "Saved.")
    bare.ask("Add a cart", ENGRAM_HOOKS_STOP="always")
    works = "saved (summary)" in bare.model.shown()
    assert works != bare.is_oldest()
    (machine.root / "bin").mkdir()
    (machine.root / "bin/claude").symlink_to(CLIENT)
    on_path = {"PATH": f"{machine.root / 'bin'}:/usr/bin:/bin"}
    assert "wired by local scope" in machine.cli("doctor", cwd=bare.folder, env=on_path, status=int(not works)).stdout


def test_doctor_judges_by_the_latest_session(claude, machine):
    claude.ask("Hello", "--settings", '{"disableAllHooks": true}')
    assert "ran no hook of ours" in machine.cli("doctor", cwd=claude.folder, status=1).stdout
    claude.ask("Hello")
    assert "No check failed" in machine.cli("doctor", cwd=claude.folder).stdout
