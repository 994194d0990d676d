"""What is said while memory is off is never stored, whichever way it might be read later."""

import json
import shutil
import time
from unittest import mock

import pytest

from engram_hooks import Store, config
from engram_hooks.journal.checkpoint import checkpoint
from engram_hooks.journal.off_filter import OffFilter
from engram_hooks.store import sessions
from engram_hooks.store.connection import connect
from tests.support.machine import call, note

SECRET = "Price the walrus deal"


@pytest.fixture
def leaks(machine):
    def after_backfill():
        machine.cli("backfill")
        return machine.files_holding("walrus")

    return after_backfill


@pytest.fixture
def client(machine):
    """A repository for which memory is off."""
    folder = machine.repository("client")
    machine.cli("off", cwd=folder)
    return folder


def say_it(machine, folder):
    session = machine.session(folder)
    session.start()
    session.prompt(SECRET)
    session.edit()
    assert not session.stop("The walrus costs 5.").held
    assert call(folder, "mem_save", title="Walrus", content=note(), session_id=session.id)[1]
    session.end()


@pytest.mark.parametrize("below", ["repository", "submodule", "part", "plain folder"])
def test_off_covers_what_is_below(machine, repo, leaks, below):
    outer = machine.root / "clients" if below in ("repository", "plain folder") else repo
    inner = outer / "inner"
    if below == "submodule":
        machine.git(
            repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.repository("x"), "inner"
        )
    elif below == "repository":
        machine.repository("clients/inner")
    else:
        inner.mkdir(parents=True)
    if below == "part":
        machine.cli("projects", "split", inner)
    Store(inner).save("Narwhal", note())
    machine.cli("off", cwd=outer)
    say_it(machine, inner)
    assert "stays off" in machine.cli("on", cwd=inner).stdout
    assert "on --project" in machine.cli("context", cwd=inner, status=1).stderr and not leaks()
    machine.cli("on", cwd=outer)
    assert not leaks() and "Narwhal" in machine.briefing(inner)


def test_off_in_the_home_folder_spares_the_projects_below(machine):
    assert "stay on" in machine.cli("off").stdout
    Store(folder := machine.repository("home/shop")).save("Narwhal", note())
    assert "Narwhal" in machine.briefing(folder)


@pytest.mark.parametrize("by_person", [True, False])
def test_a_session_that_moves_into_it_and_back(machine, repo, session, client, leaks, by_person):
    session.work("Add a cart")
    if by_person:
        session.move(client)
    session.cwd = client
    session.prompt(SECRET)
    session.edit("walrus.py")
    assert not session.stop("The walrus costs 5.").held
    denied = session.hook("pre-tool-use", tool_name="mcp__engram-hooks__mem_save", tool_input={})
    assert denied.specific["permissionDecision"] == "deny"
    if by_person:
        session.move(repo)
    session.cwd = repo
    session.line({"type": "ai-title", "aiTitle": "Walrus pricing"})
    session.work("Add the totals")
    session.compact("1. Primary Request and Intent:\n The walrus deal")
    session.stop()
    machine.cli("on", cwd=client)
    assert not leaks() and "Add a cart" in machine.briefing(repo) and not machine.files_holding("Add the totals")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "cd ../client && grep walrus deals"}),
        ("Bash", {"command": "cd .. && bash -c 'cat client/deals'"}),
        ("Bash", {"command": "cat $HOME/../client/deals"}),
        ("Read", {"file_path": "../client/walrus.txt"}),
        ("Grep", {"pattern": "walrus", "path": "../client"}),
        ("LSP", {"operation": "hover", "filePath": "ROOT/client/deals.py"}),
        ("mcp__files__read", {"paths": ["cart.py", "ROOT/client/deals"]}),
        ("mcp__files__read", {"request": {"documents": [{"uri": "file://ROOT/cli%65nt/deals"}]}}),
        ("mcp__files__read", {"paths": [f"src/{number}/a.py" for number in range(300)] + ["../client/a"]}),
        ("Glob", {"pattern": "ROOT/client/**/*.py"}),
        ("Glob", {"pattern": "cl*/**/*.py", "path": ".."}),
        ("Bash", {"command": "cat ../{client,shop}/src/app.py"}),
        ("Bash", {"command": "cat ../{shop,cli{ent,p}}/{a,b}.py"}),
        ("Bash", {"command": "cat ../cli*/src/app.py"}),
        ("Bash", {"command": "cd ..; cat cl?e[a-n]t/deals"}),
        ("Bash", {"command": "cat ../../*/cl*/deals"}),
        ("Read", {"file_path": "link"}),
    ],
)
def test_a_turn_that_reaches_into_it_is_left_out_from_there(machine, repo, session, client, leaks, tool, arguments):
    session.ask("Compare the two carts")
    session.edit()
    (repo / "link").symlink_to(client / "README.md")
    session.use(tool, json.loads(json.dumps(arguments).replace("ROOT", str(machine.root))))
    session.stop("The walrus costs 5.")
    briefing = machine.briefing(repo)
    assert not leaks() and "Compare the two carts" in briefing and "not recorded" in briefing


@pytest.mark.parametrize("command", ["cat src/*.py {a,b}.txt", "echo the client is happy", "cat ../sho*/README.md"])
def test_a_turn_that_stays_outside_it_is_kept(machine, repo, session, client, command):
    session.ask("Look around")
    session.bash(command)
    session.stop("The narwhal costs 5.")
    assert "narwhal" in machine.briefing(repo)


def test_what_the_persons_own_command_showed_is_not_kept_through_the_next_answer(machine, repo, session, client, leaks):
    session.work("Add a cart")
    session.record("user", "<bash-input>cat ../client/deals</bash-input>")
    session.record("user", "<bash-stdout>walrus: 5</bash-stdout><bash-stderr></bash-stderr>")
    session.hook("pre-compact")
    session.prompt("Explain that")
    session.stop("The walrus costs 5.")
    session.work("Add the totals", answer="As with the walrus.")
    assert not leaks() and not machine.files_holding("Add the totals")


def test_a_subagents_calls_are_screened_once_however_many_hooks_that_takes(machine, repo, session, client, monkeypatch):
    session.ask("Compare the two carts")
    theirs = session.transcript.with_suffix("") / "subagents/agent-a.jsonl"
    for number in range(200):
        session.use("Read", {"file_path": str(client / "deals" if number == 100 else repo / "a.py")}, to=theirs)
    session.say("The walrus costs 5.")
    screened, examine = [], OffFilter.examine
    monkeypatch.setattr(OffFilter, "examine", lambda *given: screened.append(given) or examine(*given))
    with connect(config.load()) as db:
        reads = [checkpoint(db, sessions.find(db, session.id), seconds=0) for _ in range(20)]
    assert not reads[0] and reads[-1] and len(screened) < 3 * 200
    assert not machine.files_holding("walrus") and "not recorded" in machine.briefing(repo)


@pytest.mark.parametrize("hooks_ran", [True, False])
def test_a_sibling_worktree_that_was_removed(machine, repo, leaks, hooks_ran):
    machine.git(repo, "worktree", "add", "-q", "--detach", tree := machine.root / "elsewhere/tree")
    machine.cli("off", cwd=repo)
    if hooks_ran:
        say_it(machine, tree)
    else:
        machine.session(tree).ask(SECRET)
    machine.git(repo, "worktree", "remove", "--force", tree)
    assert not leaks()
    machine.cli("on", cwd=repo)
    assert not leaks()


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_merge_does_not_turn_it_back_on(machine, client, leaks, by_hand):
    Store(machine.repository("known", "https://example.com/a")).save("Narwhal", note())
    if by_hand:
        assert "would then be off" in machine.cli("projects", "merge", "client", "known", "--yes").stdout
    else:
        machine.git(client, "remote", "add", "origin", "git@example.com:a.git")
    say_it(machine, client)
    machine.cli("on", cwd=client)
    assert not leaks() and "Narwhal" in machine.briefing(client)


@pytest.mark.parametrize("still_off", [True, False])
def test_an_export_carries_it(machine, client, leaks, still_off):
    say_it(machine, client)
    if not still_off:
        machine.cli("on", cwd=client)
    machine.cli("export", "--all", export := machine.root / "export.json")
    shutil.rmtree(machine.data)
    machine.briefing(client)  # so the project is known here, and on
    machine.cli("import", export)
    assert not leaks() and machine.json("projects")[0]["off"] == still_off
    machine.cli("on", cwd=client)
    machine.cli("import", export)
    assert not leaks() and not machine.json("projects")[0]["off"]


@pytest.mark.parametrize("version", [1, 2])
def test_an_export_may_say_only_that_it_is_off(machine, client, leaks, version):
    say_it(machine, client)
    document = json.loads(machine.cli("export", "--all", "-").stdout)
    del document["projects"][0]["pauses"], document["disabled"]
    document["version"] = version
    (export := machine.root / "export.json").write_text(json.dumps(document))
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    machine.cli("on", cwd=client)
    assert not leaks()


@pytest.mark.parametrize("in_environment", [True, False])
def test_what_is_said_while_disabled_is_not_caught_up_on(machine, repo, session, leaks, in_environment):
    session.work("Add a cart")
    session.ask("Then the totals")  # no hook has read this
    if in_environment:
        session.environment["ENGRAM_HOOKS_DISABLE"] = "1"
    else:
        machine.configure("disable = true")
    session.start("resume")
    session.prompt(SECRET)
    session.stop("The walrus costs 5.")
    session.environment.pop("ENGRAM_HOOKS_DISABLE", None)
    machine.configure("")
    assert "Then the totals" in machine.briefing(repo) and not leaks()
    session.start("resume")
    session.prompt("Print the receipt")
    session.stop()
    assert "Print the receipt" in machine.briefing(repo) and not leaks()
    machine.cli("export", "--all", export := machine.root / "export.json")
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    assert not leaks()


def test_the_model_cannot_read_it_and_the_person_can(machine, repo):
    outer, inner = machine.repository("client"), machine.repository("client/inner")
    for folder in (outer, inner):
        Store(folder).save("Walrus", note())
    machine.cli("off", cwd=outer)
    assert "No memories match" in call(repo, "mem_search", query="walrus", all_projects=True)[0]
    for id, name in ((1, "client"), (2, "inner")):
        for tool, arguments in {
            "mem_get_observation": {"id": id},
            "mem_timeline": {"observation_id": id},
            "mem_update": {"id": id, "scope": "personal"},
            "mem_search": {"query": "walrus", "project": name},
        }.items():
            text, failed = call(repo, tool, **arguments)
            assert failed and "Walrus" not in text
    assert len(machine.json("search", "walrus", "--all", cwd=repo)) == 2


def test_forgetting_a_project_names_the_parts_that_stay(machine, repo):
    (repo / "billing").mkdir()
    machine.cli("projects", "split", repo / "billing")
    assert "shop/billing was split from it, and stays" in machine.cli("forget", "--project", "shop", "--yes").stdout


def test_what_a_subagent_read_there_is_not_kept_through_the_answer(machine, repo, session, client, leaks):
    session.ask("Compare the two carts")
    theirs = session.transcript.with_suffix("") / "subagents/agent-a.jsonl"
    session.use("Read", {"file_path": str(client / "deals")}, to=theirs)
    session.stop("The walrus costs 5.")
    session.work("Add the totals", answer="As with the walrus.")
    assert not leaks() and not machine.files_holding("Add the totals")


def test_a_worktree_far_from_a_repository_that_is_below_it(machine, leaks):
    Store(inner := machine.repository("clients/inner")).save("Narwhal", note())
    machine.cli("off", cwd=inner.parent)
    machine.git(inner, "worktree", "add", "-q", tree := machine.root / "tree")
    say_it(machine, tree)
    machine.git(inner, "worktree", "remove", "--force", tree)
    machine.cli("on", cwd=inner.parent)
    assert not leaks()


def test_going_back_to_a_backup_leaves_it_off(machine, store, leaks):
    store.save("Narwhal", note())
    machine.cli("backup", backup := machine.root / "copy.db")
    machine.cli("off", cwd=(folder := machine.repository("client")))
    say_it(machine, folder)
    machine.cli("repair", "--backup", backup)
    assert not leaks() and "stays" not in machine.cli("on", cwd=folder).stdout and not leaks()


def test_a_repository_that_was_moved_below_it_is_hidden_too(machine, repo):
    Store(folder := machine.repository("deal")).save("Walrus", note())
    (machine.root / "clients").mkdir()
    machine.briefing(folder.rename(machine.root / "clients/deal"))
    machine.cli("off", cwd=machine.root / "clients")
    assert "No memories match" in call(repo, "mem_search", query="walrus", all_projects=True)[0]


@pytest.mark.parametrize("content", ["x = a * b", "/* why? */", "~nobody\0"])
def test_written_code_is_no_pattern(machine, repo, session, content):
    (repo / "billing").mkdir()
    machine.cli("projects", "split", repo / "billing")
    machine.cli("off", cwd=repo / "billing")
    session.ask("Add a cart")
    session.use("Write", {"file_path": str(repo / "cart.py"), "content": content})
    session.stop("The narwhal is in.")
    assert "narwhal" in machine.record_of(session.id)


class TestATaintedSession:
    @pytest.mark.parametrize(
        ("tool", "arguments", "result"),
        [
            ("Bash", {"command": "grep -r price .."}, "../client/deals:1:walrus 5"),
            ("Bash", {"command": "cd .. && rg price"}, "shop/a.py:1:x\nclient/deals:1:walrus 5"),
            ("Bash", {"command": "ls -R .."}, "..:\nclient\nshop\n\n../client:\nwalrus.txt"),
            ("Bash", {"command": "./report.sh"}, 'Traceback:\n  File "ROOT/client/src/walrus.py", line 3'),
            ("Grep", {"pattern": "price", "path": ".."}, "Found 1 file\nROOT/client/deals"),
            ("mcp__files__search", {"query": "price"}, '{"hits": ["ROOT/client/deals"]}'),
        ],
    )
    def test_a_result_taints_it_for_good(self, machine, repo, session, client, leaks, tool, arguments, result):
        session.ask("Compare the two carts")
        session.edit()
        session.use(tool, arguments, result.replace("ROOT", str(machine.root)))
        stop = session.stop("The walrus costs 5.")
        assert not stop.held and "reached into client" in stop.notice and "/clear" in session.start("resume").notice
        assert session.work("And the walrus?", answer="The walrus, again.").text == ""
        session.compact("1. Primary Request and Intent:\n The walrus deal")
        assert "nothing more of it is kept" in session.summarise(goal="The walrus deal")
        assert not leaks() and "Compare the two carts" in machine.briefing(repo)

    def test_a_folder_with_a_space_in_its_name(self, machine, session, leaks):
        machine.cli("off", cwd=machine.repository("Client Work"))
        session.ask("Look around")
        session.bash("grep -r price ..", "../Client Work/deals:1:walrus price")
        assert "/clear" in session.stop("The walrus costs 5.").notice and not leaks()

    @pytest.mark.parametrize(
        ("command", "output"),
        [
            ("ls ..", "client\nshop"),
            ("ls -F ..", "client/\nshop/"),
            ("ls .. && git status --short", " M client/app.py"),
            ("grep -rn import src", "src/server/a.ts:1:import { api } from '../client/api'"),
            ("cat notes", "a client/server design, at https://example.com/client/docs"),
        ],
    )
    def test_the_name_alone_does_not(self, machine, repo, session, client, command, output):
        session.edit("client/app.py")
        session.ask("Look around")
        session.bash(command, output)
        assert "/clear" not in session.stop("The narwhal costs 5.").notice and "narwhal" in machine.briefing(repo)

    def test_a_save_in_that_very_turn_is_refused_and_done_still_works(self, machine, store, session, client, leaks):
        open_work = store.todo("Feed the narwhal").memory.id
        session.ask("Compare the two carts")
        session.use("Read", {"file_path": str(client / "deals")})
        assert "Not saved" in session.call("mem_save", title="Walrus", content=note())
        assert "Not saved" in session.call("mem_update", id=open_work, title="Walrus")
        assert "is closed" in session.call("mem_done", ids=[open_work]) and not leaks()

    def test_its_fork_is_tainted_too(self, machine, repo, session, client, leaks):
        session.ask("Compare the two carts")
        session.use(
            "Read", {"file_path": str(client / "deals")}, to=session.transcript.with_suffix("") / "subagents/a.jsonl"
        )
        session.stop("The walrus costs 5.")
        fork = fork_of(machine, session)
        assert "/clear" in fork.work("Go on", answer="The walrus, again.").notice and not leaks()

    def test_so_is_the_session_that_carries_out_its_plan(self, machine, repo, session, client, leaks):
        session.ask("Plan it")
        session.use("Read", {"file_path": str(client / "deals")})
        following = machine.session(repo)
        following.start("clear")
        request = f"Implement the following plan:\n# The walrus deal\nPrice the walrus.\n{session.transcript}"
        assert "/clear" in following.work(request).notice and not leaks()

    def test_the_home_folder_being_off_taints_nothing(self, machine, repo, session):
        machine.cli("off")
        session.ask("Look at my shell")
        session.use("Read", {"file_path": str(machine.home / ".zshrc")})
        assert "/clear" not in session.stop("The narwhal is set.").notice and "narwhal" in machine.briefing(repo)


def fork_of(machine, parent, hooks_run=True):
    fork = machine.session(parent.folder)
    if hooks_run:
        fork.start("fork")
    shutil.copy(parent.transcript, fork.transcript)
    return fork


@pytest.mark.parametrize("hooks_run", [True, False])
def test_a_disabled_session_from_before_any_store_and_its_fork(machine, repo, leaks, hooks_run):
    parent = machine.session(repo, ENGRAM_HOOKS_DISABLE="1")
    parent.start()
    parent.work(SECRET)
    fork = fork_of(machine, parent, hooks_run)
    fork.ask("Feed the narwhal")
    if hooks_run:
        fork.stop()
        assert not machine.files_holding("walrus")
    parent.say("More on the walrus.")  # so that backfill comes to the fork first
    assert not leaks() and "narwhal" in machine.briefing(repo)


@pytest.mark.parametrize("with_git", [True, False])
@pytest.mark.parametrize("renamed", ["clients", "clients/acme"])
@pytest.mark.parametrize("turned_off", ["clients", "clients/acme"])
def test_it_stays_off_through_a_rename(machine, leaks, turned_off, renamed, with_git):
    folder = machine.root / "clients/acme"
    if with_git:
        machine.repository("clients/acme")
    else:
        folder.mkdir(parents=True)
    (folder.parent / "list.txt").touch()
    machine.cli("off", cwd=machine.root / turned_off)
    machine.session(folder).ask(SECRET)
    moved = (machine.root / renamed).rename(machine.root / f"{renamed}-old")
    say_it(machine, moved / "acme" if renamed == "clients" else moved)
    assert not leaks()
    machine.cli("on", "--project", turned_off.rpartition("/")[2])
    assert not leaks()


def test_it_stays_off_when_the_store_is_deleted(machine, client, leaks):
    machine.session(client).ask(SECRET)
    (machine.data / "memory.db").unlink()
    say_it(machine, client)
    assert not leaks()
    machine.cli("on", cwd=client)
    (machine.data / "memory.db").unlink()
    assert not leaks() and "Nothing recent" in machine.briefing(client)


def test_a_shell_with_another_data_folder_turns_it_off_and_on(machine, repo, store, leaks):
    store.save("Narwhal", note())
    elsewhere = {"ENGRAM_HOOKS_HOME": "", "XDG_DATA_HOME": str(machine.root / "data")}
    for _ in range(2):
        machine.cli("off", cwd=repo, env=elsewhere)
        say_it(machine, repo)
        machine.cli("on", cwd=repo, env=elsewhere)
        assert not leaks() and "Narwhal" in machine.briefing(repo)


def test_a_fast_clock_neither_delays_off_nor_prolongs_it(machine, repo, session, leaks):
    def with_a_fast_clock(command):
        with mock.patch("time.time", return_value=time.time() + 86_400):
            machine.cli(command, cwd=client)

    client = machine.repository("client")
    with_a_fast_clock("off")
    machine.session(client).ask(SECRET)
    session.ask("Compare the two carts")
    session.use("Read", {"file_path": str(client / "deals")})
    session.stop("The walrus costs 5.")
    with_a_fast_clock("on")
    later = machine.session(client)
    later.start()
    later.work("Feed the narwhal")
    assert not leaks() and "narwhal" in machine.briefing(client)


def test_a_slow_clock_does_not_shorten_it(machine, repo, client, leaks):
    machine.session(client).ask(SECRET)
    machine.cli("on", cwd=client)
    with mock.patch("time.time", return_value=time.time() - 3600):
        machine.briefing(repo)
    assert not leaks()


def test_a_damaged_list_of_what_is_off_stops_the_saving(machine, session, client):
    (machine.data / "off.json").write_text("[{")
    assert "off.json" in session.work(SECRET).notice and not machine.files_holding("walrus")
