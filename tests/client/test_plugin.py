import json
import shutil
import sys
import time
from pathlib import Path

import pytest

from engram_hooks import __version__
from engram_hooks.hosts.claude.environment import PLUGIN_TOOL_PREFIX, TOOL_PREFIX
from tests.client.test_wiring import our_server
from tests.support.claude import summary
from tests.support.machine import ROOT
from tests.support.model import use
from tests.support.packages import checkout

pytestmark = [pytest.mark.client, pytest.mark.slow]


@pytest.fixture
def plugin(bare, machine):
    """Installed from a copy of the repository, on a machine that has Python and no package index."""
    source = checkout(machine)
    (machine.root / "bin").mkdir()
    (machine.root / "bin/python3").symlink_to(Path(sys.executable).resolve())
    bare.environment |= {
        "PATH": f"{machine.root}/bin:/usr/bin:/bin",
        "PIP_NO_INDEX": "1",
        "PIP_CONFIG_FILE": "/dev/null",
    }
    for arguments in (["marketplace", "add", source], ["install", "engram-hooks@engram-hooks"]):
        done = bare.command("plugin", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
    return bare


def wait_for_the_fetch(machine):
    deadline = time.monotonic() + 120
    while not [p for p in machine.home.glob(".claude/plugins/data/*/libs-*") if p.suffix != ".log"]:
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_it_validates(bare, machine):
    source = checkout(machine)
    for path in (source, source / ".claude-plugin/plugin.json"):
        done = bare.command("plugin", "validate", path)
        assert done.returncode == 0 and "Validation passed\n" in done.stdout, done.stdout
        assert "README" not in done.stdout
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.packaging
def test_the_main_job_runs_with_no_install_step(plugin, machine, wheels):
    plugin.environment["PIP_FIND_LINKS"] = str(wheels)
    plugin.model.will(plugin.write(), summary(PLUGIN_TOOL_PREFIX), "Done.")
    first = plugin.ask("Add a cart")
    assert "Fetching its dependencies in the background" in json.dumps(first)
    assert first[-1]["result"] == "Done." and "saved (summary)" in plugin.model.shown()
    shutil.rmtree(machine.root / "bin")  # from here on, nothing is looked for or fetched
    assert ".1 Add the totals" in plugin.next_briefing()
    plugin.model.will(plugin.write("tax.py"), "Done.", summary(PLUGIN_TOOL_PREFIX), "Saved.")
    plugin.ask("Add the tax", ENGRAM_HOOKS_STOP="always")
    assert [outcome.split(":")[0] for outcome in plugin.runs("stop")[-2:]] == ["asked", "released"]
    report = machine.cli("doctor", cwd=plugin.folder).stdout
    assert "No check failed" in report and "Fetching" not in report
    commands = "engram-hook next; engram-hook doctor; engram-hook demo | tail -40; engram-hook install"
    plugin.model.will(use("Bash", command=commands), "Done.")
    plugin.ask("What is open?")
    for expected in ("Add the totals", "No check failed", "so it is let go", "The plugin needs no `install`"):
        assert expected in plugin.model.shown().rpartition("engram-hook demo")[2]
    assert not (machine.home / ".cache/engram-hooks").exists()  # it has used the plugin's own dependencies


def test_it_says_so_when_it_cannot_fetch_and_holds_nothing(plugin, machine):
    plugin.ask("Hello")
    wait_for_the_fetch(machine)
    plugin.model.will(plugin.write(), "Done.")
    events = plugin.ask("Add a cart", ENGRAM_HOOKS_STOP="always")
    assert "Could not fetch the dependencies" in json.dumps(events) and events[-1]["result"] == "Done."
    assert "could not fetch" in machine.cli("doctor", status=1).stdout


def test_beside_install_nothing_fires_twice(plugin, machine):
    machine.cli("install")
    plugin.model.will(plugin.write(), "Done.", summary(), "Saved.")
    _, tools = our_server(plugin.ask("Add a cart", ENGRAM_HOOKS_STOP="always"))
    assert len(tools) == 11 and all(tool.startswith(TOOL_PREFIX) for tool in tools)
    shown = plugin.model.shown()
    assert shown.count("<engram-memory>") == shown.count("please save a handoff") == 1
    assert plugin.runs("stop").count("delivered twice") == 2
    wait_for_the_fetch(machine)


def test_doctor_says_to_enable_a_plugin_that_is_disabled(plugin, machine):
    plugin.command("plugin", "disable", "engram-hooks")
    report = machine.cli("doctor", status=1).stdout
    assert "claude plugin enable engram-hooks" in report and "engram-hook install" not in report


def test_doctor_looks_at_the_clone_that_the_client_runs(plugin, machine):
    plugin.skip_if_oldest("plugins that run in place")
    for cached in machine.home.glob(".claude/plugins/cache/*/*/*/hooks/hooks.json"):
        cached.write_text("{")
    assert "Fetching its dependencies" in json.dumps(plugin.ask("Hello"))
    wait_for_the_fetch(machine)
    assert "hooks.json" not in machine.cli("doctor", status=1).stdout


def test_where_it_takes_itself_to_be_on_windows_it_says_to_use_install(plugin):
    events = json.dumps(plugin.ask("Hello", OS="Windows_NT"))
    assert "the plugin does not work on Windows" in events and plugin.runs("session-start") == []
