import json

import pytest

from tests.support.codex import write
from tests.support.packages import checkout

pytestmark = pytest.mark.codex


def review(codex, status):
    found = codex.machine.json("doctor", cwd=codex.folder, env=codex.on_path, status=status)
    return next(each["detail"] for each in found if each["check"] == "codex review")


def test_the_person_reviews_the_hooks_in_codex_and_doctor_follows(bare, machine):
    assert "Hooks need review" in machine.cli("install", "--host", "codex").stderr
    assert "trusted_hash" not in bare.settings.read_text() and "skips 8 of the hooks" in review(bare, status=1)
    bare.ask("Hello")
    assert bare.runs("session-start") == []
    bare.open(trusting=True).close()
    assert review(bare, status=0) == "Codex trusts the hooks"
    assert machine.cli("install", "--host", "codex").stderr == ""
    assert "not on PATH" in machine.cli("doctor").stdout
    hooks = bare.home / "hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 3', '"timeout": 2'))
    assert "skips 1 of the hooks" in review(bare, status=1)


def test_without_the_tool_doctor_fails_and_stop_asks_for_nothing(codex, machine):
    table = "[mcp_servers.engram-hooks]\n"
    codex.settings.write_text(codex.settings.read_text().replace(table, f"{table}enabled = false\n"))
    codex.model.will(write(), "Done.")
    assert codex.ask("Add a cart", ENGRAM_HOOKS_STOP="always") == "Done."
    assert "mcp__engram_hooks" not in codex.model.shown()
    assert "because of enabled = false" in machine.cli("doctor", status=1).stdout


def test_the_plugin_says_to_use_install(bare, machine):
    bare.settings.write_text(bare.settings.read_text().replace("plugins = false", "plugins = true"))
    bare.command("plugin", "marketplace", "add", checkout(machine))
    bare.command("plugin", "add", "engram-hooks@engram-hooks")
    assert json.loads(bare.command("mcp", "list", "--json")[0]) == []
    terminal = bare.open(trusting=True)
    terminal.type("Hello")
    terminal.sees("engram-hook install --host codex")
    advice = "codex plugin remove engram-hooks@engram-hooks"
    assert advice in machine.cli("doctor", status=1, env=bare.on_path).stdout
    bare.command(*advice.split()[1:])
    assert advice not in machine.cli("doctor", status=1, env=bare.on_path).stdout


def test_the_persons_own_hooks_stay_trusted(bare, machine):
    machine.cli("install", "--host", "codex")
    path, ran = bare.home / "hooks.json", machine.root / "ran"
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"].append({"hooks": [{"type": "command", "command": f"echo >> {ran}"}]})
    path.write_text(json.dumps(settings).replace('"timeout": 10', '"timeout": 9'))  # as an older install left it
    bare.review()
    for count, command in enumerate(["install", "uninstall", "install"], start=1):
        machine.cli(command, "--host", "codex")
        bare.ask("Hello")
        assert ran.read_text() == "\n" * count
    assert len(json.loads(path.read_text())["hooks"]["SessionStart"]) == 2


def test_doctor_judges_by_the_latest_session(codex, machine):
    assert "default_tools_approval_mode" not in codex.settings.read_text()
    codex.ask("-c", "features.hooks=false", "Hello")
    assert "ran no hook of ours" in machine.cli("doctor", status=1, env=codex.on_path).stdout
    codex.ask("Hello")
    assert "No check failed" in machine.cli("doctor", env=codex.on_path).stdout
