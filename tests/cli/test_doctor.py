import json
import shutil
import sys

import pytest

from tests.cli.test_install import fake_client


def findings(machine, status, **options):
    found = machine.json("doctor", status=status, **options)
    return "\n".join(f"{each['status']} {each['check']}: {each['detail']}" for each in found)


def test_a_fresh_install_has_only_warnings_and_is_not_changed(machine, session):
    machine.cli("install")
    before = machine.snapshot()
    report = findings(machine, 0)
    assert "warning client" in report and "not run yet: user-prompt" in report
    assert "ok session-start: last ran just now" in report and "offers 11 tools" in report
    assert machine.snapshot() == before


def test_not_installed(machine):
    assert "failed hooks: not wired. Run `engram-hook install`." in findings(machine, 1)
    assert machine.snapshot() == {}


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (".claude/settings.json", sys.executable, "/gone/python", "/gone/python: not found. Run `engram-hook install`"),
        (".claude/settings.json", "mem_save", "other", "failed permissions: no allow rule for mem_save"),
        (".claude/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {', "disableAllHooks"),
        (".claude/settings.json", '"hooks": {', "oops", "settings.json, line 2"),
        (".claude.json", sys.executable, "/bin/true", "failed server: it did not complete the handshake"),
    ],
)
def test_each_failure_has_its_remedy(machine, file, old, new, expected):
    machine.cli("install")
    path = machine.home / file
    path.write_text(path.read_text().replace(old, new))
    assert expected in findings(machine, 1)


def test_doubles_upstream_old_clients_and_last_errors(machine, repo):
    machine.cli("install")
    machine.cli("install", "--scope", "local", cwd=repo)
    path = repo / ".claude/settings.local.json"
    path.write_text(path.read_text().replace(" -I ", " -I -B "))  # the client would run identical commands once
    state = machine.home / ".claude.json"
    state.write_text(json.dumps({"mcpServers": json.loads(state.read_text())["mcpServers"] | {"engram": {}}}))
    machine.cli("stop", input="{")
    report = findings(machine, 1, cwd=repo, env=fake_client(machine, "2.0.1"))
    for part in ("wired twice", "Engram is active too", "failed client", "stop: failed just now: The payload"):
        assert part in report


def test_a_server_that_dies_or_fails_at_its_first_call_is_noticed(machine):
    machine.cli("install")
    path = machine.home / ".claude.json"
    for module, expected in (
        ("jsonschema", "exit status 1: ModuleNotFoundError"),
        ("sqlite_utils", "mem_save answers"),
    ):
        code = f"import sys; sys.modules['{module}'] = None; from engram_hooks.__main__ import main; main()"
        server = {"command": sys.executable, "args": ["-c", code, "mcp"]}
        path.write_text(json.dumps({"mcpServers": {"engram-hooks": server}}))
        assert expected in findings(machine, 1).partition("failed server:")[2].partition("\n")[0]


def test_what_needs_permission_is_said(machine):
    machine.cli("install")
    assert "in plan mode so does a save" in findings(machine, 0)
    path = machine.home / ".claude/settings.json"
    path.write_text(path.read_text().replace('"allow": [', '"ask": ["mcp__engram-hooks__mem_save"], "allow": ['))
    assert "warning permissions: a call to mem_save asks you first" in findings(machine, 0)


def test_project_scope_from_a_subfolder_says_where_it_works(machine, repo):
    machine.cli("install", "--scope", "project", cwd=repo)
    (repo / "src").mkdir()
    assert f"only when started in {repo}" in findings(machine, 1, cwd=repo / "src")


def test_a_teammates_own_install_is_not_faulted_for_the_projects_hooks(machine, repo):
    machine.cli("install", "--scope", "project", cwd=repo)
    shutil.rmtree(machine.data)
    (machine.home / ".claude.json").unlink()
    machine.cli("install")
    (repo / ".claude/settings.local.json").write_text('{"disabledMcpjsonServers": ["engram-hooks"]}')
    assert "wired twice" not in findings(machine, 0, cwd=repo)


def test_variables_in_the_settings_are_noticed(machine):
    machine.cli("install")
    path = machine.home / ".claude/settings.json"
    variables = {"ENGRAM_HOOKS_DISABLE": "1", "ENGRAM_HOOKS_HOME": "/elsewhere"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"env": variables}))
    report = findings(machine, 0)
    assert "memory is off in every session" in report and "store to /elsewhere" in report


def test_wiring_that_differs_from_what_install_would_write_gets_run_install(machine, repo):
    machine.cli("install", "--scope", "local", cwd=repo)
    settings = repo / ".claude/settings.local.json"
    settings.write_text(settings.read_text().replace('"async": true', '"async": false'))
    (below := repo / "src").mkdir()
    [finding] = [each for each in machine.json("doctor", cwd=below) if each["check"] == "wiring"]
    assert f"Run `engram-hook install --scope local` in {repo}." in finding["detail"]
    machine.cli("install", "--scope", "local", cwd=repo)
    assert "wiring" not in {each["check"] for each in machine.json("doctor", cwd=below)}
