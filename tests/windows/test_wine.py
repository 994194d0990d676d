import json
import uuid

import pytest

from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from engram_hooks.hosts.hook_format import EVENTS
from tests.support.machine import SUMMARY, Reply, Session, note

pytestmark = pytest.mark.windows


class WiredSession(Session):
    """Runs the entries that `install` wrote, and spells the drive in lower case, as VS Code does."""

    def __init__(self, windows, folder):
        self.spelled = f"c:\\{folder.name}"
        super().__init__(windows, folder, str(uuid.uuid4()), {"CLAUDE_PROJECT_DIR": self.spelled})
        self.cwd = self.spelled

    def hook(self, command, **fields):
        settings = json.loads((self.machine.home / ".claude/settings.json").read_text())
        [entry] = settings["hooks"][EVENTS[command]][0]["hooks"]
        payload = self.payload(command, **fields) | {"transcript_path": f"Z:{self.transcript}".replace("/", "\\")}
        given = json.dumps(payload, ensure_ascii=False)
        done = self.machine.run(["wine", entry["command"], *entry["args"]], input=given, env=self.environment)
        assert (done.returncode, done.stderr) == (0, "")
        return Reply(done)

    def edit(self, name):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text("items = []")
        self.use("Write", {"file_path": f"{self.spelled}/{name}".replace("/", "\\")})

    def call(self, tool, **arguments):
        name = TOOL_PREFIX + tool
        stamped = self.hook("pre-tool-use", tool_name=name, tool_input=arguments).specific["updatedInput"]
        entry = json.loads((self.machine.home / ".claude/.claude.json").read_text())["mcpServers"]["engram-hooks"]
        requests = [("initialize", {}), ("tools/list", {}), ("tools/call", {"name": tool, "arguments": stamped})]
        given = "".join(json.dumps({"id": 1, "method": method, "params": params}) + "\n" for method, params in requests)
        done = self.machine.run(["wine", entry["command"], *entry["args"]], input=given, env=self.environment)
        result = json.loads(done.stdout.splitlines()[-1])["result"]
        assert not result["isError"], result
        self.use(name, arguments, result["content"][0]["text"])
        return result["content"][0]["text"]


@pytest.fixture
def shop(windows):
    windows.cli("install")
    return windows.repository(str(windows.drive_c / f"Tienda-ñ-{uuid.uuid4().hex[:6]}"))


def test_every_hook_and_the_server_do_the_main_job(windows, shop):
    first = WiredSession(windows, shop)
    assert "memory is on" in first.start().notice
    first.prompt("Añade el carrito")
    first.call("mem_save", title="Keep prices in cents", content="**What**: Keep prices in cents", type="preference")
    first.edit("src/app.py")
    assert first.stop().held
    assert "saved (summary)" in first.summarise()
    assert not first.stop(again=True).held
    assert "prices in cents" in first.hook("subagent-start", agent_id="a1", agent_type="Explore").context
    first.compact("1. Primary Request and Intent:\n   The cart.")
    first.end()
    second = WiredSession(windows, shop)
    assert SUMMARY["next_steps"] in second.start().context
    assert "Añade el carrito" in second.call("mem_search", query="carrito")
    assert windows.json("log", "--faults") == []


def test_files_are_relative_and_marked_when_they_change(windows, shop):
    first = WiredSession(windows, shop)
    first.start()
    first.ask("Add a cart")
    first.edit("src/app.py")
    first.call("mem_save", title="Cents", content=note(where="We keep them in src\\app.py for now."))
    first.stop()
    (shop / "src/app.py").write_text("items = [1]")
    briefing = WiredSession(windows, shop).start().context
    assert "[since then: src/app.py changed]" in briefing and "c:" not in briefing.lower()
    assert "(git did not answer): src/app.py" in briefing  # this Windows has no git
    assert "for now. [since then: src/app.py changed]" in first.call("mem_get_observation", id=1)


def test_doctor_passes_and_uninstall_leaves_nothing(windows, shop):
    assert "saved a note" in windows.cli("doctor", cwd=shop).stdout
    windows.cli("uninstall")
    assert windows.snapshot(windows.home / ".claude") == {}


def test_a_hook_without_its_arguments_says_nothing(windows, shop):
    [entry] = json.loads((windows.home / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"]
    done = windows.run(["wine", entry["command"]], input=json.dumps(WiredSession(windows, shop).payload("stop")))
    assert entry["command"].endswith("engram-hook.exe") and (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_project_scope_says_that_it_needs_sh_and_local_scope_works(windows, shop):
    windows.cli("uninstall")
    assert "Git for Windows" in windows.cli("install", "--scope", "project", cwd=shop, status=1).stderr
    assert windows.git(shop, "status", "--porcelain") == ""
    windows.cli("install", "--scope", "local", cwd=shop)
    assert "wired by local scope" in windows.cli("doctor", cwd=shop).stdout


def test_backup_forget_and_repair(windows, shop):
    windows.cli("save", "Walrus", note("The walrus is a secret"), cwd=shop)
    windows.cli("save", "Cents", note(), cwd=shop)
    windows.cli("backup")
    windows.cli("forget", "1", "--yes", cwd=shop)
    assert windows.files_holding("walrus") == []
    windows.cli("backup")
    with (windows.data / "memory.db").open("r+b") as file:
        file.write(b"not a database")
    assert "repair" in windows.cli("search", "cents", cwd=shop, status=1).stderr
    windows.cli("repair")
    assert "Cents" in windows.cli("search", "cents", cwd=shop).stdout


def test_codex_is_wired_and_unwired(windows):
    windows.cli("install", "--host", "codex")
    failures = [each["check"] for each in windows.json("doctor", status=1) if each["status"] == "failed"]
    assert failures == ["codex review"]
    windows.cli("uninstall", "--host", "codex")
    assert windows.snapshot(windows.home / ".codex") == {}
