import json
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
        (".claude/settings.json", sys.executable, "/gone/python", "failed hooks: /gone/python: No such file"),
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
    machine.cli("install", "--scope", "project", cwd=repo)
    state = machine.home / ".claude.json"
    state.write_text(json.dumps({"mcpServers": json.loads(state.read_text())["mcpServers"] | {"engram": {}}}))
    machine.cli("stop", input="{")
    report = findings(machine, 1, cwd=repo, env=fake_client(machine, "2.0.1"))
    for part in ("wired twice", "Engram is active too", "failed client", "stop: failed just now: The payload"):
        assert part in report
