import json
import shlex
import shutil
import sqlite3
import sys

import pytest

from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.hosts.hook_format import EVENTS
from tests.support.machine import ROOT, Reply

THEIRS = {
    "model": "ñ",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "log-engram-hook stop"}]}], "PreCompact": []},
}


@pytest.fixture
def settings(machine):
    path = machine.home / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps(THEIRS))
    return path


def fake_client(machine, version):
    path = machine.root / "claude"
    path.write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    path.chmod(0o755)
    return {"PATH": f"{machine.root}:/usr/bin:/bin"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_twice_is_once_and_uninstall_gives_back_the_bytes(machine, settings, encoding):
    original = json.dumps(THEIRS, indent="\t").replace("\n", "\r\n").encode(encoding)
    settings.write_bytes(original)
    machine.cli("install")
    once = settings.read_bytes()
    installed = json.loads(once)
    assert b'\r\n\t"model"' in once and installed["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert set(installed["hooks"]) == set(EVENTS.values())
    assert (
        len(installed["permissions"]["allow"]) == 10
        and TOOL_PREFIX + "mem_delete" not in installed["permissions"]["allow"]
    )
    assert "Already installed" in machine.cli("install").stdout and settings.read_bytes() == once
    machine.cli("uninstall")
    assert settings.read_bytes() == original
    assert not (machine.home / ".claude.json").exists() and (machine.data / "memory.db").exists()


def test_uninstall_gives_back_the_bytes_of_a_file_that_the_client_has_only_laid_out_again(machine, settings):
    original = settings.read_bytes()
    machine.cli("install")
    settings.write_text(json.dumps(json.loads(settings.read_text()), indent=4, sort_keys=True))
    machine.cli("uninstall")
    assert settings.read_bytes() == original


def test_uninstall_keeps_what_was_added_since(machine, settings):
    machine.cli("install")
    changed = json.loads(settings.read_text())
    changed["permissions"]["allow"].append("Bash")
    changed["hooks"]["SessionEnd"][0]["hooks"].append({"command": "theirs"})
    settings.write_text(json.dumps(changed))
    machine.cli("uninstall")
    left = json.loads(settings.read_text())
    assert left["permissions"] == {"allow": ["Bash"]} and left["hooks"]["SessionEnd"] == [
        {"hooks": [{"command": "theirs"}]}
    ]


def test_old_entries_of_ours_are_replaced(machine, settings):
    old = [
        "/old/bin/engram-hook stop",
        "/src/engram-hooks/hooks/stop",
        "/gone/python -I -m engram_hooks stop --explain",
    ]
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [{"command": command} for command in old]}]}}))
    machine.cli("install")
    [group] = json.loads(settings.read_text())["hooks"]["Stop"]
    assert [shlex.split(hook["command"])[0] for hook in group["hooks"]] == [sys.executable]


def test_symlinks_modes_and_the_config_folder(machine):
    folder, real = machine.root / "config dir", machine.root / "dotfiles.json"
    folder.mkdir()
    real.write_text("{}")
    real.chmod(0o640)
    (folder / "settings.json").symlink_to(real)
    machine.cli("install", env={"CLAUDE_CONFIG_DIR": str(folder)})
    assert (
        (folder / "settings.json").is_symlink() and "hooks" in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    )
    assert "engram-hooks" in (folder / ".claude.json").read_text() and not list(machine.home.glob(".claude*"))
    assert {path.read_text() for path in machine.data.glob("settings-backups/*")} == {"{}"}


@pytest.mark.parametrize(
    ("text", "message"),
    [('{\n"a": 1,\n}', ".claude.json, line "), ('{"mcpServers": []}', "mcpServers must be an object")],
)
def test_a_file_that_cannot_be_used_changes_nothing(machine, settings, text, message):
    (machine.home / ".claude.json").write_text(text)
    before = machine.snapshot()
    assert message in machine.cli("install", status=1).stderr
    assert machine.snapshot() == before


def test_dry_run_shows_the_diff(machine, settings):
    before = machine.snapshot()
    assert '+    "SessionStart": [' in machine.cli("install", "--dry-run").stdout
    assert machine.snapshot() == before


def test_an_old_client_is_warned_of(machine):
    assert "older than 2.1.163" in machine.cli("install", env=fake_client(machine, "2.1.99")).stderr
    assert machine.cli("install", env=fake_client(machine, "2.1.163")).stderr == ""


def test_project_scope_has_no_path_of_this_machine(machine, repo):
    machine.cli("install", "--scope", "project", cwd=repo)
    shared = (repo / ".claude/settings.json").read_text() + (repo / ".mcp.json").read_text()
    assert sys.prefix not in shared and str(machine.root) not in shared
    server = json.loads((repo / ".mcp.json").read_text())["mcpServers"]["engram-hooks"]
    assert server == {"type": "stdio", "command": "engram-hook", "args": ["mcp"]}
    machine.cli("doctor", cwd=repo)
    machine.cli("uninstall", "--scope", "project", cwd=repo)
    assert not (machine.home / ".claude.json").exists()
    assert machine.git(repo, "status", "--porcelain") == ""


def test_the_example_settings_run_as_written(machine, repo):
    checkout = machine.root / "mi código/src"
    for name in ("hooks", "engram_hooks"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "pyproject.toml", checkout)
    (checkout / ".venv").symlink_to(sys.prefix)
    example = json.loads((ROOT / "settings.example.json").read_text().replace("/path/to/engram-hooks", str(checkout)))
    session = machine.session(repo)
    session.ask("Add a cart")
    session.edit()
    fields = {"prompt": "yes", "tool_name": TOOL_PREFIX + "mem_save", "tool_input": {}, "compact_summary": "Gist"}
    replies = {}
    for command, event in EVENTS.items():
        [hook] = example["hooks"][event][0]["hooks"]
        replies[command] = Reply(
            machine.run([hook["command"], *hook["args"]], input=json.dumps(session.payload(command, **fields)))
        )
    assert replies["stop"].held and "<engram-memory>" in replies["session-start"].context
    assert [run["event"] for run in machine.json("log") if "error" not in run] == list(EVENTS)
    (machine.home / ".claude").mkdir(exist_ok=True)
    (machine.home / ".claude/settings.json").write_text(json.dumps({"hooks": example["hooks"]}))
    assert "8 are wired" in machine.cli("doctor", status=1).stdout
    machine.cli("install")
    assert example["permissions"] == json.loads((machine.home / ".claude/settings.json").read_text())["permissions"]


def test_copies_of_the_settings_stay_out_of_the_folder_that_people_keep_in_git(machine):
    original = '{"mcpServers": {"theirs": {"env": {"TOKEN": "walrus"}}}}'
    (machine.home / ".claude.json").write_text(original)
    assert "profile" not in machine.cli("install").stderr
    assert b"walrus" not in b"".join(machine.snapshot(machine.home / ".claude").values())
    assert machine.files_holding("walrus")
    machine.cli("uninstall")
    assert (machine.home / ".claude.json").read_text() == original


def test_project_scope_and_local_scope_each_keep_the_server_for_the_other(machine, repo):
    for scope in ("project", "local"):
        machine.cli("install", "--scope", scope, cwd=repo)
    machine.cli("uninstall", "--scope", "local", cwd=repo)
    machine.cli("doctor", cwd=repo)


def test_a_subfolders_own_local_scope_is_removed_alone(machine, repo):
    (repo / "src").mkdir()
    for folder in (repo, repo / "src"):
        machine.cli("install", "--scope", "local", cwd=folder)
    own = repo / "src/.claude/settings.local.json"
    own.write_text(own.read_text() + ",")
    assert "Nothing was changed" in machine.cli("uninstall", "--scope", "local", cwd=repo / "src", status=1).stderr
    own.write_text(own.read_text().removesuffix(","))
    machine.cli("uninstall", "--scope", "local", cwd=repo / "src")
    assert not (repo / "src/.claude").exists() and "wired by local scope" in machine.cli("doctor", cwd=repo).stdout


def test_local_scope_is_removed_from_a_subfolder_too(machine, repo):
    machine.cli("install", "--scope", "local", cwd=repo)
    (repo / "src").mkdir()
    assert "still active" not in machine.cli("uninstall", "--scope", "local", cwd=repo / "src").stdout
    assert not (repo / ".claude").exists()


def test_a_host_that_drops_args_runs_the_hook_and_not_the_payload(machine, repo, settings):
    machine.cli("install")
    [hook] = json.loads(settings.read_text())["hooks"]["SessionStart"][0]["hooks"]
    payload = json.dumps(machine.session(repo).payload("session-start", source="startup"))
    assert "<engram-memory>" in Reply(machine.run(["sh", "-c", hook["command"]], input=payload)).context
    assert machine.cli(input=payload).stdout == "" and "dropped" in machine.json("log")[-1]["outcome"]


@pytest.mark.parametrize("scope", ["project", "local"])
def test_uninstalling_in_a_subfolder_leaves_the_projects_server(machine, repo, scope):
    machine.cli("install", "--scope", "project", cwd=repo)
    (repo / "src").mkdir()
    assert "Not installed" in machine.cli("uninstall", "--scope", scope, cwd=repo / "src").stdout
    machine.cli("doctor", cwd=repo)


def test_too_old_a_sqlite_is_refused_before_any_setting_is_touched(machine, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 33, 0))
    assert "needs 3.34 or later" in machine.cli("install", status=1).stderr
    assert machine.snapshot() == {}


@pytest.mark.parametrize("scope", ["local", "project"])
def test_backfill_goes_no_further_than_the_install(machine, repo, scope):
    machine.session(repo).ask("Feed the narwhal")
    machine.session(machine.repository("client")).ask("Price the walrus deal")
    machine.cli("install", "--scope", scope, cwd=repo)
    for folder in (machine.home, repo):
        assert "backfill --all" in machine.cli("backfill", cwd=folder).stdout
    assert "narwhal" in machine.briefing(repo) and machine.files_holding("walrus") == []
    machine.cli("backfill", "--all", cwd=repo)
    assert machine.files_holding("walrus")
