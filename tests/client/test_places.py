"""Where a session's work is kept, and where it is not, as the real client moves about."""

import json
import shlex
import shutil

import pytest

from engram_hooks.hosts.claude.environment import TOOL_PREFIX
from tests.support.claude import CLIENT, summary
from tests.support.machine import COMMAND, note
from tests.support.model import use

pytestmark = [pytest.mark.client, pytest.mark.slow]


@pytest.fixture
def other(machine, claude):
    claude.skip_if_oldest("/cd")
    folder = machine.repository("other")
    path = machine.home / ".claude.json"
    state = json.loads(path.read_text())
    state["projects"][str(folder)] = {"hasTrustDialogAccepted": True}
    path.write_text(json.dumps(state))
    machine.configure('stop = "off"')
    return folder


def move(terminal, folder):
    before = terminal.text().count("Moved to")
    terminal.type(f"/cd ../{folder.name}")
    terminal.until(lambda: terminal.text().count("Moved to") > before)


def test_cd_to_another_repository(machine, repo, claude, other):
    machine.cli("summary", "--goal", "Otters", "--accomplished", "Some", "--next-steps", "Count them", cwd=other)
    terminal = claude.open()
    claude.model.replies += [claude.write("walrus.py"), "Painted."]
    terminal.turn("Paint the walrus")
    move(terminal, other)
    claude.model.replies += [claude.write("narwhal.py", other), summary(goal="Feed the narwhal"), "Fed."]
    terminal.turn("Feed the narwhal")
    assert "Count them" in claude.model.shown()
    terminal.exit()
    here, there = machine.briefing(repo), machine.briefing(other)
    assert "walrus.py" in here and "narwhal" not in here and "Feed the narwhal" in there and "walrus" not in there


def test_cd_into_a_folder_that_is_off(machine, repo, claude, other):
    machine.cli("off", cwd=other)
    terminal = claude.open()
    terminal.turn("Add a cart")
    move(terminal, other)
    claude.model.replies += [summary(goal="The walrus deal"), "The walrus costs 5."]
    terminal.turn("Price the walrus deal")
    move(terminal, repo)
    terminal.turn("Add the totals")
    terminal.exit()
    machine.cli("backfill")
    assert machine.files_holding("walrus") == [] and "Add a cart" in machine.briefing(repo)
    assert machine.files_holding("Add the totals") == [] and "/clear" in terminal.text()


def test_the_models_cd_into_a_folder_that_is_off(machine, repo, claude):
    machine.cli("off", cwd=machine.repository("shop/client"))
    claude.model.replies += [use("Bash", command="cd client && echo walrus"), "The walrus costs 5."]
    claude.ask("Look at the client")
    assert "Look at the client" in claude.next_briefing() and machine.files_holding("walrus") == []


def test_a_session_resumed_with_the_hooks_disabled(machine, claude):
    id = claude.ask("Add a cart")[-1]["session_id"]
    claude.ask("Price the walrus deal", "--resume", id, ENGRAM_HOOKS_DISABLE="1")
    claude.ask("Add the totals", "--resume", id)
    machine.cli("backfill")
    assert "Add the totals" in claude.next_briefing() and machine.files_holding("walrus") == []


def test_a_profile_can_have_its_own_memory_through_its_settings(machine, claude):
    path, own = machine.home / ".claude/settings.json", machine.root / "own"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"env": {"ENGRAM_HOOKS_HOME": str(own)}}))
    claude.model.replies += [summary(goal="Paint the walrus"), "Saved."]
    claude.ask("Paint the walrus")
    assert "Add the totals" in claude.next_briefing() and machine.files_holding("walrus") == []


def test_a_search_that_prints_lines_of_a_folder_that_is_off(machine, repo, claude):
    client = machine.repository("client")
    (client / "deals").write_text("price: walrus\n")
    machine.cli("off", cwd=client)
    terminal = claude.open()
    claude.model.replies += [use("Bash", command="grep -r price: .."), summary(goal="The walrus"), "The walrus, then."]
    terminal.turn("Look for prices")
    terminal.until(lambda: "Type /clear" in " ".join(terminal.text().split()))
    claude.model.replies += ["The walrus, again."]
    terminal.turn("Say that again")
    terminal.type("/clear")
    terminal.until(lambda: len(claude.runs("session-start")) == 2)
    terminal.turn("Add the totals")
    terminal.exit()
    assert machine.files_holding("walrus") == [] and "Add the totals" in machine.briefing(repo)


def test_a_fork_of_a_disabled_session(machine, claude):
    id = claude.ask("Price the walrus deal", ENGRAM_HOOKS_DISABLE="1")[-1]["session_id"]
    claude.ask("Add the totals", "--resume", id, "--fork-session")
    machine.cli("backfill")
    assert "Add the totals" in claude.next_briefing() and machine.files_holding("walrus") == []


def test_a_secret_that_the_model_repeats(machine, claude):
    by_the_shell = f"{shlex.join(COMMAND)} todo 'Rotate swordfish'"
    claude.model.replies += [
        use("Bash", command="echo swordfish"),
        use(f"{TOOL_PREFIX}mem_save", title="Login", content=note("We log in with swordfish")),
        "I tried swordfish.",
    ]
    id = claude.ask("Log in with <private>swordfish</private>")[-1]["session_id"]
    claude.model.replies += [use("Bash", command=by_the_shell), "Still swordfish."]
    claude.ask("Try again", "--resume", id)
    briefing = claude.next_briefing()
    assert "Still [REDACTED]." in briefing and "Rotate [REDACTED]" in briefing and "Login" in briefing
    assert machine.files_holding("swordfish") == []


def test_a_second_profile(machine, claude):
    shutil.copytree(machine.home / ".claude", work := machine.home / ".claude-work")
    shutil.copy(machine.home / ".claude.json", work)
    saves = [("Walrus", "personal"), ("Narwhal", "project")]
    claude.model.replies += [
        *(use(f"{TOOL_PREFIX}mem_save", title=title, content=note(title), scope=scope) for title, scope in saves),
        "Saved.",
    ]
    claude.ask("Remember those", CLAUDE_CONFIG_DIR=str(work))
    claude.model.replies += [use(f"{TOOL_PREFIX}mem_search", query="walrus narwhal", all_projects=True), "Found."]
    claude.ask("Search")
    assert "Narwhal" in claude.model.shown() and "Walrus" not in claude.model.shown()
    claude.ask("Hello", CLAUDE_CONFIG_DIR=str(work))
    assert "Walrus" in claude.model.shown()


@pytest.mark.parametrize("place", ["subfolder", "worktree", "profile"])
def test_the_command_that_show_gives_resumes_the_session(machine, repo, claude, place):
    environment = {}
    if place == "subfolder":
        (repo / "my src").mkdir()
        claude.folder = repo / "my src"
    elif place == "worktree":
        claude.model.replies += [use("EnterWorktree", name="pager"), "Entered."]
    else:
        shutil.copytree(machine.home / ".claude", work := machine.home / ".claude-work")
        shutil.copy(machine.home / ".claude.json", work)
        environment["CLAUDE_CONFIG_DIR"] = str(work)
    id = claude.ask("Paint the walrus", **environment)[-1]["session_id"]
    (programs := machine.root / "bin").mkdir()
    (programs / "claude").symlink_to(CLIENT)
    command = f"{machine.json('show', '1')['resume']} -p 'Go on' --output-format json"
    done = machine.run(["sh", "-c", command], env=claude.environment | {"PATH": f"{programs}:/usr/bin:/bin"})
    assert json.loads(done.stdout)["session_id"] == id
