import pexpect
import pytest

from engram_hooks.cli import FOLDED, SECTIONS
from engram_hooks.names import HOOKS
from tests.support.machine import COMMAND, ROOT, call, note

pytestmark = pytest.mark.usefixtures("whole_processes")


def test_the_everyday_round(machine, repo):
    def json(*arguments, **options):
        return machine.json(*arguments, cwd=repo, **options)

    def text(*arguments):
        return machine.cli(*arguments, cwd=repo).stdout

    assert (
        json("save", "Cents", "--what", "Integers", "--why", "Floats", "--where", "README.md", "--topic-key", "k")["id"]
        == 1
    )
    assert json("save", "Cents", "--topic-key", "k", input=note("Piped").encode("utf-16"))["outcome"] == "updated"
    assert json("summary", "--goal", "Add a cart")["missing"] == ["Accomplished", "Next Steps"]
    assert "#1 Cents" in text("search", "piped", "text") and json("search", "nothing") == []
    assert "Integers" in text("show", "#1", "--history") and len(json("show", "1")["history"]) == 1
    assert "Add a cart" in text("sessions") and json("sessions")[0]["branch"] == "main"
    assert json("delete", "1")["deleted_at"] and json("stats")["deleted"] == 1
    assert json("restore", "1")["deleted_at"] is None and "shop" in text("stats")
    context = machine.cli("context", cwd=repo)
    assert context.stderr == f"{len(context.stdout) - 1} of 6,000 characters\n"
    assert json("config")["stop"] == "require" and text("config", "stop") == "require\n" and "default" in text("config")


@pytest.mark.parametrize(
    "arguments",
    [
        "show 99",
        "show abc",
        "search",
        "search x --type idea",
        "restore 5",
        "forget",
        "config stop off",
        "save T --what x",
        "install --scope project",
        "prune --older-than soon",
        "import nope.json",
        "export out.json",
        "projects merge a b",
        "summary --session nope x",
        "backup /no/such/folder/copy.db",
    ],
)
def test_a_mistake_gets_one_line(machine, arguments):
    done = machine.cli(*arguments.split(), status=1)
    assert done.stdout == "" and done.stderr.startswith("engram-hook: ") and done.stderr.count("\n") == 1


def test_no_output_replaces_a_database(machine, repo, store):
    store.save("Cents", note())
    for command in (["export"], ["view", "--no-open", "-o"]):
        assert "is a database" in machine.cli(*command, machine.data / "memory.db", cwd=repo, status=1).stderr
    assert store.search("cents")


@pytest.mark.parametrize("command", [["export"], ["view", "--no-open", "-o"]])
def test_with_no_terminal_only_our_own_output_is_replaced_unasked(machine, repo, store, command):
    store.save("Cents", note())
    (notes := repo / "NOTES.md").write_text("Mine")
    assert "is not an earlier" in machine.cli(*command, notes, cwd=repo, status=1).stdout
    assert notes.read_text() == "Mine"
    machine.cli(*command, notes, "-y", cwd=repo)
    store.save("Taxes", note("Taxes"))
    machine.cli(*command, notes, cwd=repo)
    assert "Taxes" in notes.read_text()


def test_colour_is_for_terminals_that_want_it(machine, repo, store):
    store.save("Cents", note())

    def on_terminal(**extra):
        return pexpect.run(" ".join([*COMMAND, "search", "cents"]), cwd=repo, env=machine.environment | extra)

    assert b"\x1b[" in on_terminal() and b"\x1b" not in on_terminal(NO_COLOR="1")
    assert "\x1b" not in machine.cli("search", "cents", cwd=repo).stdout


def test_the_shell_completes(machine):
    words = {"_ENGRAM_HOOK_COMPLETE": "bash_complete", "COMP_WORDS": "engram-hook se", "COMP_CWORD": "1"}
    assert machine.cli(env=words).stdout.split() == [
        "plain,search",
        "plain,sessions",
        "plain,session-start",
        "plain,session-end",
    ]


def test_help_starts_with_what_a_newcomer_needs(machine):
    listed = [
        line.split()[0]
        for line in machine.cli("--help").stdout.partition("Start here:")[2].splitlines()
        if line[:2] == "  " and line[2] != " "
    ]
    every = [name for names in SECTIONS.values() for name in names]
    assert listed == [name for name in every if name not in (*FOLDED, *HOOKS, "mcp")] and len(listed) <= 25
    assert all(f"Also: {name}." in " ".join(machine.cli("--help").stdout.split()) for name in FOLDED)


def test_the_demo_shows_the_loop_and_leaves_nothing(machine):
    output = machine.cli("demo").stdout
    assert "It continues #1." in output
    after_the_crash, _, at_the_end = " ".join(output.partition("Session 3")[2].split()).partition("Session 4")
    assert all(
        part in after_the_crash
        for part in ("Earlier session: #1 (unfinished", "round once", "test_vat", "Uncommitted: totals.py")
    )
    assert "Last session" in at_the_end and "unfinished" not in at_the_end
    assert "Open work: #3 CSV export" in at_the_end and "3.1 Test the CSV export" in at_the_end
    assert output.count("the handoff has cost no reply") == 2 and "stop hook" not in output
    assert machine.snapshot(machine.root) == {}


def test_promote_waits_for_a_yes_and_then_points_to_the_file(machine, repo, store):
    store.save("Cents", note(), topic_key="money")
    file = repo / "decisions.md"
    file.write_bytes(b"# Decisions\r\n")
    for answer in ("n\n", ""):
        assert (
            "Floats round"
            in machine.cli("promote", "1", "--to", "decisions.md", cwd=repo, input=answer, status=1).stdout
        )
    assert file.read_bytes() == b"# Decisions\r\n"
    machine.cli("promote", "1", "--to", "decisions.md", cwd=repo, input="y\n")
    assert file.read_bytes().startswith(b"# Decisions\r\n\r\n## Cents\r\n") and b"Floats round" in file.read_bytes()
    replies = [
        call(repo, "mem_search", query="floats"),
        call(repo, "mem_get_observation", id=1),
        call(repo, "mem_context"),
    ]
    replies.append(call(repo, "mem_save", title="Cents", content=note("New"), topic_key="money"))
    assert all("decisions.md" in reply and "Floats" not in reply for reply, _ in replies)


def test_the_readmes_briefing_is_the_demos(machine):
    sample = "".join((ROOT / "README.md").read_text().split("```")[1:4:2])
    played = " ".join(machine.cli("demo").stdout.split())
    assert [line for line in sample.strip().split("\n") if line != "…" and " ".join(line.split()) not in played] == []
