"""What the journal keeps, and that it does not depend on when the transcript was read."""

import json
import random
from contextlib import suppress
from functools import partial

import pytest

from engram_hooks import InvalidInput, Store
from engram_hooks.config import load
from engram_hooks.journal import shell_edits
from engram_hooks.store import closings
from engram_hooks.store.connection import connect
from tests.support.machine import in_order, note


class TestOnceTheTranscriptIsGone:
    @pytest.fixture(autouse=True)
    def one_turn(self, session):
        session.ask("Why is the import slow?")
        session.bash("pg_repack --table=ledger --jobs 4\necho the second line is not kept")
        session.bash("flamegraph --pid 7", to=session.transcript.with_suffix("") / "subagents/agent-a.jsonl")
        filler = "These words only fill the answer out. " * 65
        session.stop(f"{filler}The reason is a quadratic deduplication. {filler}")
        session.work("Something else")
        session.transcript.unlink()

    @pytest.mark.parametrize("word", ["pg_repack", "flamegraph", "quadratic"])
    def test_a_command_and_the_middle_of_an_answer_are_found(self, store, word):
        [hit] = store.search(word)
        assert hit.turn == 1 and word in hit.snippet

    def test_the_turn_is_given_whole(self, machine, repo, store):
        assert store.turns(1)[0].commands == ["pg_repack --table=ledger --jobs 4 …", "flamegraph --pid 7"]
        assert (
            "Ran: pg_repack" in machine.cli("show", 1, cwd=repo).stdout and machine.files_holding("second line") == []
        )

    @pytest.mark.parametrize("how", ["forget 1", "prune --older-than 30d"])
    def test_erasing_takes_the_commands(self, machine, repo, store, how):
        store.search("ledger")
        store.done(1)
        machine.sql("UPDATE memories SET updated_at = updated_at - 40 * 86400")
        machine.cli(*how.split(), "--yes", cwd=repo)
        assert machine.files_holding("repack") == machine.files_holding("flamegraph") == []


def test_a_secret_in_a_command_is_not_kept(machine, session):
    session.ask("Connect")
    session.bash("PGPASSWORD=Kq8vLm2zzP psql -h db")
    session.stop()
    assert machine.files_holding("psql") and machine.files_holding("Kq8vLm2zzP") == []


def test_a_session_with_no_transcript_is_not_kept(machine, session):
    session.start()
    session.hook("user-prompt", prompt="Paint the walrus")
    assert not session.hook("stop", last_assistant_message="The walrus is blue.").held
    session.hook("post-compact", compact_summary="<summary>A walrus was painted.</summary>")
    session.end()
    assert machine.files_holding("walrus") == []


def test_an_answer_that_the_transcript_lacks_is_taken_from_the_payload_and_counts_once(store, session, brief):
    answer = "The cart is in, and its totals are rounded once, on the sum, as the accountants have asked for."
    session.ask("Add a cart")
    session.hook("stop", last_assistant_message=answer)
    assert answer in brief()
    session.say(answer)
    session.ask("Now the tax")
    assert brief().count(answer) == 1 and [turn.answer for turn in store.turns(1)] == [answer, ""]


LONG = "The totals drift because of a quadratic rounding. " + "These words only fill the answer out. " * 60 + "Ship it?"


@pytest.mark.parametrize("then", ["our tool", "a report", "a notice"])
def test_an_answer_outlasts_the_words_that_follow_it(store, session, brief, then):
    session.ask("Why do the totals drift?")
    session.say(LONG)
    if then == "our tool":
        session.call("mem_save", title="Cents", content=note())
    else:
        tag = "task-notification" if then == "a report" else "teammate-message"
        session.record("user", f"<{tag}>done</{tag}>")
        session.use("Read", {"file_path": "build.log"})
    session.stop("That is all.")
    assert in_order(brief(), "Why do the totals", "The totals drift", "Ship it?", "That is all.")
    session.work("thanks")
    assert [hit.turn for hit in store.search("quadratic")] == [1] and "left out]" not in brief()


def test_a_payloads_answer_is_not_given_to_a_turn_that_was_interrupted(store, session):
    session.ask("Drop the tables")
    session.ask("[Request interrupted by user]")
    session.hook("stop", last_assistant_message="Paris is the capital.")
    assert [turn.answer for turn in store.turns(1)] == [""]


def test_a_record_that_is_restored_takes_in_what_its_session_did_meanwhile(machine, store, session, brief):
    session.work("Add a cart", "cart.py")
    store.delete(1)
    session.work("Add the tax", "tax.py")
    store.restore(1)
    assert [(turn.number, turn.request) for turn in store.turns(1)] == [(1, "Add a cart"), (2, "Add the tax")]
    assert "Uncommitted: tax.py, cart.py" in brief() and "Nothing to repair" in machine.cli("repair").stdout


def test_a_subagents_commands_do_not_repeat_what_its_turn_saw_in_a_folder_that_is_off(machine, session):
    machine.cli("off", cwd=(secret := machine.repository("secret")))
    session.ask("Look next door")
    session.use("Read", {"file_path": str(secret / "README.md")})
    session.bash("grep -r zanzibar .", to=session.transcript.with_suffix("") / "subagents/agent-a.jsonl")
    session.stop()
    assert machine.files_holding("zanzibar") == []


class TestManyFiles:
    SCRIPT = "mkdir -p gen/a gen/b && for n in $(seq 400); do echo > gen/$n.py; done; echo x >> README.md"

    @pytest.fixture(autouse=True)
    def generated(self, session):
        session.ask("Generate the client")
        session.shell(self.SCRIPT)
        session.stop()

    def test_the_folder_is_recorded_and_keeps_the_work_open(self, machine, store, brief):
        assert sorted(store.next()[0].files) == ["README.md", "gen/"] and "gen/" in brief()
        assert machine.sql("SELECT count(*) FROM edits") == [(2,)]

    def test_a_commit_closes_it(self, machine, repo, store):
        machine.git(repo, "add", ".")
        machine.git(repo, "commit", "-qm", "Client")
        (repo / "gen/mine.py").write_text("the person's own")
        assert store.next() == []

    def test_a_stash_does_not(self, machine, repo, store):
        machine.git(repo, "stash", "-qu")
        assert [(thread.reason, len(thread.files)) for thread in store.next()] == [("stashed changes", 2)]


@pytest.mark.parametrize(
    ("paths", "named"),
    [
        (["src/app.py", *(f"src/gen/{n}.py" for n in range(101))], ["src/app.py", "src/gen/"]),
        ([f"gen/{n % 300}/{n}.py" for n in range(30_000)], ["gen/"]),
        ([f"src/{n}.py" for n in range(100)], [f"src/{n}.py" for n in range(100)]),
        ([f"{n}.py" for n in range(2000)], [f"{n}.py" for n in range(1000)]),
    ],
)
def test_a_folder_stands_for_more_than_a_hundred_files(paths, named):
    assert shell_edits.condensed(paths) == named


def play(session, rng):
    """One thing that can happen in a transcript."""
    word, subagent = f"part{rng.randrange(1000)}", session.transcript.with_suffix("") / "subagents/agent-a.jsonl"
    rng.choice(
        [
            lambda: session.ask(f"Polish {word}", parentUuid=f"point {rng.randrange(12)}"),
            lambda: session.say(f"About {word}. " * rng.choice([1, 12])),
            lambda: session.use("Write", {"file_path": str(session.folder / word)}),
            lambda: session.use("Write", {"file_path": str(session.folder / word)}, to=subagent),
            lambda: session.bash(f"pytest {word}", rng.choice(["1 failed", "2 passed", "?"])),
            lambda: session.bash("git commit -am x", f"[main 1a2b3c4] {word}"),
            lambda: session.use("TaskCreate", {"subject": word}, f"Task #{word} created"),
            lambda: session.use("ExitPlanMode", {"plan": f"# {word}"}),
            lambda: session.ask("[Request interrupted by user]"),
            lambda: session.record("user", "<task-notification>done</task-notification>"),
            session.hold,
        ]
    )()


@pytest.mark.parametrize("seed", range(8))
def test_reading_line_by_line_gives_the_rows_that_one_read_does(machine, repo, seed):
    rng, session = random.Random(seed), machine.session(repo)
    session.ask("Begin")
    for _ in range(40):
        play(session, rng)
    lines = session.transcript.read_text().splitlines(keepends=True)
    session.transcript.write_text("")
    for count in range(1, len(lines) + 1):
        session.transcript.write_text("".join(lines[:count]))
        session.hook("pre-compact")
    elsewhere = {"ENGRAM_HOOKS_HOME": str(machine.root / "other")}
    machine.cli("backfill", env=elsewhere)

    def rows(**options):
        [record] = json.loads(machine.cli("export", "--all", "-", **options).stdout)["memories"]
        return [*record["turns"], *(fact for fact in record["facts"] if fact["kind"] != "outside commit")]  # git's

    assert rows() == rows(env=elsewhere)


@pytest.mark.parametrize("seed", range(8))
def test_the_index_of_open_lists_is_what_the_closings_give(machine, repo, seed):
    rng, ids = random.Random(seed), []
    for number in range(30):
        store, id = Store(repo), rng.choice(ids or [0])
        actions = [
            partial(store.done, id, undo=rng.random() < 0.4),
            partial(store.done, id, step=1),
            partial(store.delete, id, hard=rng.random() < 0.3),
            partial(store.restore, id),
        ]
        if id and rng.random() < 0.6:
            with suppress(InvalidInput):
                rng.choice(actions)()
        else:
            given = {rng.choice(["continues", "closes"]): rng.sample(ids, min(len(ids), 1))}
            ids.append(
                store.summarise(goal=f"Goal {number}", accomplished="Some", next_steps="More", **given).memory.id
            )
        kept = machine.sql("SELECT memory_id, open_at FROM step_lists")
        with connect(load()) as db:
            closings.update_all_open_lists(db)
        assert kept == machine.sql("SELECT memory_id, open_at FROM step_lists")
