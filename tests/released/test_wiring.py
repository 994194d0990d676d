"""What `install` wrote in 0.3.0 and since goes on working."""

import json

import pytest

from tests.released import wiring
from tests.released.conftest import RELEASES, fixture_of
from tests.support.claude import Claude, summary
from tests.support.codex import Codex, write

WIRED = fixture_of(RELEASES["0.3.0"], "wiring.json")
SCOPES = ("user", "local", "project")


@pytest.mark.parametrize("version", ["0.3.0", "0.4.0"])
@pytest.mark.parametrize("route", wiring.ROUTES)
def test_doctor_runs_it_and_uninstall_removes_it(machine, repo, route, version):
    wiring.put_in_place(machine, fixture_of(RELEASES[version], "wiring.json")[route])
    findings = machine.json("doctor", cwd=repo, status=1 if route == "codex" else 0)
    assert {each["check"] for each in findings if each["status"] == "failed"} <= {"codex review"}
    flags, names = wiring.ROUTES[route]
    machine.cli("uninstall", *flags, cwd=repo)
    settings = [machine.root / name for name in names if not name.endswith("bin/engram-hook")]
    assert [path for path in settings if path.exists() and "engram" in path.read_text()] == []


@pytest.mark.client
@pytest.mark.slow
@pytest.mark.parametrize("scope", SCOPES)
def test_it_does_the_main_job(machine, repo, scope):
    claude = Claude(machine, repo)
    wiring.put_in_place(machine, WIRED[scope])
    state = json.loads((machine.home / ".claude.json").read_text())
    state.setdefault("projects", {}).setdefault(str(repo), {})["hasTrustDialogAccepted"] = True
    (machine.home / ".claude.json").write_text(json.dumps(state))
    claude.model.will(claude.write(), "Done.", summary(), "Saved.")
    claude.ask("Add a cart", "--allowedTools", "Write", ENGRAM_HOOKS_STOP="always")
    assert "Add the totals" in claude.next_briefing()


@pytest.mark.codex
def test_it_does_the_main_job_in_codex(machine, repo):
    codex = Codex(machine, repo)
    hooks, server = WIRED["codex"].values()
    files = {codex.home / "hooks.json": hooks, codex.settings: f"{codex.settings.read_text()}\n{server}"}
    wiring.put_in_place(machine, files)
    codex.review()
    codex.model.will(write(), "Done.")
    codex.ask("Add a cart")
    assert "Add a cart" in machine.briefing(repo)
    assert "engram_hooks" in codex.model.shown()
