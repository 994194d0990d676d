"""What a release offered keeps working."""

import json
import sys

import pytest

from tests.released import surface
from tests.released.conftest import RELEASE
from tests.support.claude import Claude, summary

SURFACE = json.loads((RELEASE / "surface.json").read_text())
WIRING = json.loads((RELEASE / "wiring.json").read_text())


def wire(machine, scope):
    for name, text in WIRING[scope].items():
        path = machine.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("{python}", sys.executable).replace("{root}", str(machine.root)))
        path.chmod(0o700)


def test_nothing_is_withdrawn_and_nothing_more_is_required(machine, repo):
    current = surface.describe(machine, repo)
    assert {name: set(items) - set(current[name]) for name, items in SURFACE.items()} == {
        name: set() for name in SURFACE
    }
    released_tools = {line.split()[0] for line in SURFACE["tool arguments"]}
    required = [line for line in current["required arguments"] if line.split()[0] in released_tools]
    assert required == SURFACE["required arguments"]


@pytest.mark.parametrize("scope", WIRING)
def test_doctor_passes_the_released_wiring_and_uninstall_removes_it(machine, repo, scope):
    wire(machine, scope)
    machine.cli("doctor", cwd=repo)
    machine.cli("uninstall", "--scope", scope, cwd=repo)
    settings = [machine.root / name for name in WIRING[scope] if name.endswith(".json")]
    assert [path for path in settings if path.exists() and "engram" in path.read_text()] == []


@pytest.mark.client
@pytest.mark.parametrize("scope", WIRING)
def test_the_released_wiring_does_the_main_job(machine, repo, scope):
    claude = Claude(machine, repo)
    wire(machine, scope)
    claude.model.will(claude.write(), "Done.", summary(), "Saved.")
    claude.ask("Add a cart", "--allowedTools", "Write", ENGRAM_HOOKS_STOP="always")
    assert "Add the totals" in claude.next_briefing()
