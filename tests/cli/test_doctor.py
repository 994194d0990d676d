import json
import os
import shutil
import sys
import time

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
    assert "only mem_delete needs your permission" in findings(machine, 0)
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


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"allowManagedHooksOnly": True}, "failed settings: No hook of ours runs"),
        ({"strictPluginOnlyCustomization": True}, "failed settings: No hook of ours runs"),
        ({"strictPluginOnlyCustomization": ["mcp"]}, "failed server: it is not started"),
        ({"allowManagedPermissionRulesOnly": True}, "failed permissions: no allow rule for any tool"),
        ({"deniedMcpServers": [{"serverName": "engram-hooks"}]}, "Ask your administrator to remove it there."),
        ({"disableAllHooks": True}, "Ask your administrator"),
    ],
)
def test_an_administrators_policy_is_named(machine, policy, expected):
    machine.cli("install")
    (machine.home / ".claude/remote-settings.json").write_text(json.dumps(policy))
    report = findings(machine, 1)
    assert expected in report and next(iter(policy)) in report and "remote-settings.json" in report


@pytest.mark.parametrize(
    "policy",
    [
        {"strictPluginOnlyCustomization": ["skills"], "allowManagedHooksOnly": False},
        {"allowManagedPermissionRulesOnly": True, "permissions": {"allow": ["mcp__engram-hooks"]}},
    ],
)
def test_a_policy_that_lets_us_run_is_no_failure(machine, policy):
    machine.cli("install")
    (machine.home / ".claude/remote-settings.json").write_text(json.dumps(policy))
    assert "failed" not in findings(machine, 0)


def installed_a_while_ago(machine, *flags, **options):
    machine.cli("install", *flags, **options)
    for stamp in machine.data.glob("wired/*"):
        os.utime(stamp, (time.time() - 600,) * 2)


def test_a_session_with_no_hook_fails_until_one_has_them(machine, repo):
    installed_a_while_ago(machine)
    machine.session(repo).work("Add a cart")
    assert "failed" not in findings(machine, 0, cwd=repo)
    machine.session(repo).ask("Add a till")
    report = findings(machine, 1, cwd=repo)
    assert f"failed session: the latest session, just now in {repo}, ran no hook of ours" in report
    machine.cli("backfill")
    machine.cli("stop", input="{")
    (machine.home / ".claude/settings.json").touch()
    assert "ran no hook of ours" in findings(machine, 1, cwd=repo)
    machine.session(repo).work("Add a till")
    assert "failed" not in findings(machine, 0, cwd=repo)


@pytest.mark.parametrize(
    "case",
    ["before the install", "disabled", "off", "a script", "a lost log", "another store", "where it is not wired"],
)
def test_a_session_that_says_nothing_of_the_wiring(machine, repo, case):
    if case == "before the install":
        machine.session(repo).ask("Add a till")
        machine.cli("install")
    elif case == "where it is not wired":
        installed_a_while_ago(machine, "--scope", "local", cwd=repo)
        machine.session(machine.repository("blog")).ask("Add a till")
    else:
        installed_a_while_ago(machine)
    if case == "disabled":
        machine.session(repo, ENGRAM_HOOKS_DISABLE="1").work("Add a till")
    elif case == "off":
        machine.cli("off", cwd=repo)
        machine.session(repo).work("Add a till")
    elif case == "a lost log":
        (session := machine.session(repo)).start()
        session.ask("Add a till")
        (machine.data / "hooks.log").unlink()
    elif case == "another store":
        (blog := machine.repository("blog")).joinpath(".claude").mkdir()
        (blog / ".claude/settings.json").write_text('{"env": {"ENGRAM_HOOKS_HOME": "~/other"}}')
        machine.session(blog).ask("Add a till")
    elif case == "a script":
        machine.session(repo).work("Add a cart")
        machine.session(repo).ask("Add a till", entrypoint="sdk-cli")
    assert "failed" not in findings(machine, 0, cwd=repo)
