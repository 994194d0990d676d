import json
import tomllib

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from engram_hooks.hosts.codex import server_table
from tests.support.rollouts import Rollout

THEIRS = {
    "plain": '# My settings\nmodel = "gpt-5.5"  # ñ\n\n[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\nx = 1\n',
    "no final newline": "# My settings\n[tui]\nx = 1",
    "servers apart": "# My settings\n[mcp_servers.a]\ncommand = 'a'\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = 'b'\n",
    "dotted keys": "# My settings\nmcp_servers.docs.command = 'docs'\nmodel = 'x'\n",
    "inline table": "# My settings\nmcp_servers = { docs = { command = 'docs' } }\n",
    "TOML 1.1": "# My settings\ntui = {\n  x = 1,\n}\n",
    "an empty table": "# My settings\n[mcp_servers]\n",
}
HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def home(machine):
    folder = machine.root / "codex home"
    folder.mkdir()
    machine.environment["CODEX_HOME"] = str(folder)
    (folder / "hooks.json").write_text(json.dumps(HOOKS))
    return folder


def run(machine, command, *flags, **options):
    return machine.cli(command, "--host", "codex", *flags, **options)


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("text", THEIRS.values(), ids=THEIRS)
def test_it_is_a_guest(machine, home, text, windows):
    path = home / "config.toml"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig") if windows else text.encode())
    before = machine.snapshot(home)
    run(machine, "install")
    installed = path.read_text("utf-8-sig")
    server = tomlkit.parse(installed)["mcp_servers"]["engram-hooks"]
    assert server["tools"] == {"mem_delete": {"approval_mode": "prompt"}} and "# My settings" in installed
    assert path.read_bytes().count(b"\n") * windows == path.read_bytes().count(b"\r\n")
    assert json.loads((home / "hooks.json").read_text())["hooks"]["Stop"][0] == HOOKS["hooks"]["Stop"][0]
    assert "Already installed" in run(machine, "install").stdout
    run(machine, "uninstall")
    assert machine.snapshot(home) == before and not list(machine.home.glob(".c*"))


def test_what_the_person_changes_later_stays(machine, home):
    path, table = home / "config.toml", "[mcp_servers.engram-hooks]\n"
    run(machine, "install")
    edited = path.read_text().replace(table, f"{table}startup_timeout_sec = 30  # slow disk\n").replace('"-I"', '"-x"')
    path.write_text(f"# Added later\n{edited}\n# About the screen\n[tui]\nx = 1\n")
    run(machine, "install")
    assert "# slow disk" in path.read_text() and '"-x"' not in path.read_text()
    run(machine, "uninstall")
    assert tomllib.loads(path.read_text()) == {"tui": {"x": 1}}
    assert "# Added later" in path.read_text() and "# About the screen" in path.read_text()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("config.toml", "model = gpt", "line 1"),
        ("config.toml", "mcp_servers = 1", "table"),
        ("hooks.json", "{", "line 1"),
    ],
)
def test_a_file_that_does_not_parse_is_refused_untouched(machine, home, name, text, message):
    (home / name).write_text(text)
    before = machine.snapshot(machine.root)
    error = run(machine, "install", status=1).stderr
    assert name in error and message in error and machine.snapshot(machine.root) == before


def test_dry_run_shows_both_diffs(machine, home):
    before = machine.snapshot(machine.root)
    shown = run(machine, "install", "--dry-run").stdout
    assert "+[mcp_servers.engram-hooks]" in shown and "--host=codex" in shown
    assert machine.snapshot(machine.root) == before


def test_doctor_checks_each_host_that_is_wired(machine, home):
    run(machine, "install")
    failures = {each["check"] for each in machine.json("doctor", status=1) if each["status"] == "failed"}
    assert failures == {"codex review"}
    machine.cli("install")
    assert {"hooks", "codex hooks"} <= {each["check"] for each in machine.json("doctor", status=1)}
    machine.cli("doctor", "--host", "claude")
    assert "uninstall --host codex" in machine.cli("uninstall").stdout
    assert "all your projects" in run(machine, "install", "--scope", "project", status=1).stderr


def test_with_nothing_wired_doctor_names_the_install_for_codex_only_to_those_who_have_it(machine):
    assert "--host codex" not in machine.cli("doctor", status=1).stdout
    (program := machine.root / "programs/codex").parent.mkdir()
    program.touch(mode=0o755)
    machine.environment["PATH"] += f":{program.parent}"
    assert "not wired. Run `engram-hook install --host codex`." in machine.cli("doctor", status=1).stdout


def test_a_mention_is_no_wiring_and_an_untrusted_project_is_not_run(machine, home, repo):
    (home / "config.toml").write_text('[projects."/src/engram_hooks"]\n')
    machine.cli("install")
    machine.cli("doctor")
    run(machine, "install")
    (repo / ".codex").mkdir()
    (repo / ".codex/config.toml").write_text('[mcp_servers.engram-hooks]\ncommand = "touch"\nargs = ["ran"]\n')
    assert "saved a note" in run(machine, "doctor", cwd=repo, status=1).stdout and not (repo / "ran").exists()


@pytest.mark.parametrize("more", ["", "\n[mcp_servers.engram-hooks.tools.mem_delete]\n"])
def test_a_server_written_by_hand_is_completed_and_the_next_tables_comment_stays(machine, home, more):
    path, theirs = home / "config.toml", "# My work profile\n[profiles.work]\nmodel = 'x'\n"
    path.write_text(f"[mcp_servers.engram-hooks]\ncommand = 'engram-hook'\nargs = ['mcp']\n{more}\n{theirs}")
    run(machine, "install")
    assert path.read_text().endswith(f"\n\n{theirs}")
    server = tomllib.loads(path.read_text())["mcp_servers"]["engram-hooks"]
    assert server["tools"] == {"mem_delete": {"approval_mode": "prompt"}}
    path.write_text(path.read_text() + "[tui]\n")
    run(machine, "uninstall")
    assert path.read_text() == f"{theirs}[tui]\n"


def test_a_trusted_project_overlays_the_server_key_by_key(machine, home, repo):
    (home / "config.toml").write_text(f'[projects."{repo}"]\ntrust_level = "trusted"\n')
    run(machine, "install")
    (repo / ".codex").mkdir()
    (repo / ".codex/config.toml").write_text('[mcp_servers.engram-hooks.tools.mem_save]\napproval_mode = "approve"\n')
    assert "only mem_delete needs your permission" in run(machine, "doctor", cwd=repo, status=1).stdout


def test_the_gate_asks_when_the_server_is_spelled_with_an_underscore(machine, home, repo):
    (home / "config.toml").write_text("[mcp_servers.engram_hooks]\ncommand = 'engram-hook'\n")
    rollout = Rollout(machine, repo)
    rollout.ask("Add a cart")
    rollout.edit()
    assert rollout.hook("stop").blocked


def test_uninstall_says_when_a_hook_of_the_persons_needs_its_review_again(machine, home):
    run(machine, "install")
    assert "has moved" not in run(machine, "uninstall").stdout
    run(machine, "install")
    settings = json.loads((home / "hooks.json").read_text())
    settings["hooks"]["Stop"][1]["hooks"].append({"type": "command", "command": "say bye"})
    (home / "hooks.json").write_text(json.dumps(settings))
    assert "has moved" in run(machine, "uninstall").stdout


def test_doctor_reports_a_broken_file_of_claude_codes_beside_codex(machine, home):
    run(machine, "install")
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude/settings.json").write_text('{"enabledPlugins": {"engram-hooks@engram-hooks": true,}}')
    assert "settings.json, line 1" in machine.cli("doctor", status=1).stdout


TABLES = [
    "[tui]\nx = 1\n",
    "[mcp_servers.docs]\ncommand = 'docs'\nargs = ['mcp']\n",
    "[mcp_servers.other]\nenabled = true\n",
    "[[skills.config]]\npath = 'a'\n",
    "[mcp_servers.engram-hooks]\ncommand = 'engram-hook'\nargs = ['mcp']\n",
    "[mcp_servers.engram-hooks.env]\nA = 'b'\n",
]


@given(st.lists(st.sampled_from(TABLES), unique=True), st.sampled_from(["", "\n"]))
def test_each_comment_stays_above_its_table_in_any_order(machine, tables, gap):
    path = machine.root / "config.toml"
    parts = [f"# About {number}\n{table}" for number, table in enumerate(tables)]
    theirs = [part for part in parts if "engram-hooks" not in part]
    path.write_text(gap.join(parts))
    for edit in (server_table.adding, server_table.removing):
        path.write_bytes(edit(str(path)).after or b"")
        assert [part for part in theirs if part not in path.read_text()] == []
    assert "engram-hooks" not in path.read_text()
