"""What a release offered keeps working."""

import json
import sys

import pytest

from tests.released import surface
from tests.released.conftest import RELEASES, fixture_of
from tests.support.claude import Claude, summary
from tests.support.codex import Codex, write
from tests.support.machine import ROOT


def wire(machine, files):
    for name, text in files.items():
        path = machine.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = text.replace("{python}", sys.executable).replace("{package}", str(ROOT))
        path.write_text(text.replace("{root}", str(machine.root)))
        path.chmod(0o700)


def test_nothing_is_withdrawn_and_nothing_more_is_required(machine, repo, release):
    released, current = fixture_of(release, "surface.json"), surface.describe(machine, repo)
    offered = released.keys() - {"required arguments"}
    assert {name: set(released[name]) - set(current[name]) for name in offered} == {name: set() for name in offered}
    released_tools = {line.split()[0] for line in released["tool arguments"]}
    required = [line for line in current["required arguments"] if line.split()[0] in released_tools]
    assert set(required) <= set(released["required arguments"])


@pytest.mark.parametrize("scope", surface.WIRING)
def test_doctor_passes_the_released_wiring_and_uninstall_removes_it(machine, repo, release, scope):
    wire(machine, fixture_of(release, "wiring.json")[scope])
    machine.cli("doctor", cwd=repo)
    machine.cli("uninstall", "--scope", scope, cwd=repo)
    settings = [machine.root / name for name in surface.WIRING[scope] if name.endswith(".json")]
    assert [path for path in settings if path.exists() and "engram" in path.read_text()] == []


@pytest.mark.client
@pytest.mark.parametrize("scope", surface.WIRING)
def test_the_released_wiring_does_the_main_job(machine, repo, release, scope):
    claude = Claude(machine, repo)
    wire(machine, fixture_of(release, "wiring.json")[scope])
    state = json.loads((machine.home / ".claude.json").read_text())
    state.setdefault("projects", {}).setdefault(str(repo), {})["hasTrustDialogAccepted"] = True
    (machine.home / ".claude.json").write_text(json.dumps(state))
    claude.model.will(claude.write(), "Done.", summary(), "Saved.")
    claude.ask("Add a cart", "--allowedTools", "Write", ENGRAM_HOOKS_STOP="always")
    assert "Add the totals" in claude.next_briefing()


def test_uninstall_removes_the_released_wiring_for_codex(machine):
    wire(machine, fixture_of(RELEASES["0.2.0"], "codex-wiring.json"))
    machine.cli("uninstall", "--host", "codex")
    files = [machine.root / name for name in surface.CODEX_WIRING]
    assert [path for path in files if path.exists() and "engram" in path.read_text()] == []


@pytest.mark.codex
def test_the_released_wiring_for_codex_does_the_main_job(machine, repo):
    codex = Codex(machine, repo)
    hooks, server = (fixture_of(RELEASES["0.2.0"], "codex-wiring.json")[name] for name in surface.CODEX_WIRING)
    wire(machine, {codex.home / "hooks.json": hooks, codex.settings: f"{codex.settings.read_text()}\n{server}"})
    codex.review()
    codex.model.will(write(), "Done.")
    codex.ask("Add a cart")
    assert "Add a cart" in machine.briefing(repo)
    assert "engram_hooks" in codex.model.shown()
