"""Wiring whose Python is gone, and wiring for PowerShell."""

import json
import shutil
import sys

import pytest

from engram_hooks.hosts.setup import wired_hooks
from tests.support.machine import OUTSIDE

POWERSHELL = OUTSIDE.get("ENGRAM_TEST_POWERSHELL")


@pytest.mark.parametrize("gone", ["python", "package"])
@pytest.mark.parametrize(("host", "file"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")])
def test_only_the_start_of_a_session_says_that_it_cannot_run(machine, host, file, gone):
    machine.cli("install", "--host", host)
    path = machine.home / file
    if gone == "python":
        path.write_text(path.read_text().replace(sys.executable, "/gone/python"))
    else:
        path.write_text(path.read_text().replace("import main", "import gone").replace(" -I -m", " -IS -m"))
    said = {}
    for event, [group] in json.loads(path.read_text())["hooks"].items():
        for source in ("startup", "compact"):
            done = machine.run(["sh", "-c", group["hooks"][0]["command"]], input=json.dumps({"source": source}))
            assert (done.returncode, done.stderr) == (0, "")
            if done.stdout:
                said[event, source] = json.loads(done.stdout)["systemMessage"]
    assert list(said) == [("SessionStart", "startup")] and "engram-hook install" in said["SessionStart", "startup"]
    assert "exit status" in machine.cli("doctor", status=1).stdout
    machine.cli("install", "--host", host)
    assert "exit status" not in machine.run([*machine.command, "doctor"]).stdout


@pytest.mark.skipif(not POWERSHELL, reason="`.ci/compatibility powershell` runs it")
def test_the_line_for_powershell_runs_there_with_its_input(machine, repo):
    def run(command):
        line = wired_hooks.guarded_in_powershell(
            str(program), [command, "--host=codex"], "engram-hook install --host codex"
        )
        assert wired_hooks.is_ours({"command": line})
        payload = json.dumps({"session_id": "s", "cwd": str(repo), "source": "startup"})
        done = machine.run([POWERSHELL, "-NoProfile", "-Command", line], input=payload, env=quiet)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    quiet["DOTNET_ROOT"] = OUTSIDE.get("DOTNET_ROOT", "")
    program = machine.root / "Ana O'Neil’s $tools/engram-hook"
    program.parent.mkdir()
    shutil.copy(shutil.which("engram-hook", path=f"{sys.prefix}/bin"), program)
    assert "memory is on" in json.loads(run("session-start"))["systemMessage"]
    program.unlink()
    assert "cannot start" in json.loads(run("session-start"))["systemMessage"] and run("stop") == ""
