"""The briefing tells the truth about where the work stood."""

import json
import time

import pytest

from engram_hooks import Store
from tests.support.machine import in_order, note

PYTEST_FAILS = "Exit code 1\nFAILED tests/test_cfg.py::test_keys - KeyError: 'db_url'\n1 failed, 17 passed in 0.3s"
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
PLAN = "# Sizes\n1. Parse the suffix\n2. Round the halves"


def test_a_failing_check_outlasts_a_grep_and_an_escape(session, brief):
    session.ask("Rename db to db_url")
    session.bash("pytest -q", PYTEST_FAILS, failed=True)
    session.bash("grep -rn db_url src", "src/config.py:3")
    session.ask("[Request interrupted by user]")
    assert (
        "Check: pytest -q FAILED, no edits since\n  FAILED tests/test_cfg.py::test_keys - KeyError: 'db_url'" in brief()
    )
    assert "Then: ran pytest -q (FAILED); ran grep -rn db_url src\nInterrupted here by the person" in brief()


def test_a_result_comes_after_the_words_that_announced_it(session, brief):
    session.ask("Fix the keys")
    session.bash("pytest -q", PYTEST_FAILS, failed=True)
    session.edit()
    session.say("Now the tests.")
    session.bash("pytest -q", "18 passed in 0.3s")
    assert in_order(brief(), "Now the tests", "Then: ran pytest -q (18 passed") and "KeyError" not in brief()


def test_edits_since_a_check_are_counted(session, brief):
    session.ask("Fix the keys")
    session.bash("pytest -q", "18 passed in 0.3s")
    session.edit()
    assert "pytest -q passed (18 passed in 0.3s), 1 edit since" in brief()


def test_a_subagents_later_run_outdates_a_failure(session, brief):
    session.ask("Fix the keys")
    session.bash("pytest -q", PYTEST_FAILS, failed=True)
    session.bash("pytest", "18 passed in 0.3s", to=session.transcript.with_suffix("") / "subagents/agent-a.jsonl")
    assert "Check: pytest passed" in brief() and "KeyError" not in brief()


def test_an_old_failed_command_is_not_current(session, brief):
    session.ask("Look around")
    session.bash("ls nowhere", "Exit code 2\nls: cannot access 'nowhere'", failed=True)
    assert "ran ls nowhere (failed: ls: cannot access 'nowhere')" in brief()
    for number in range(3):
        session.ask(f"Question {number}")
        session.say("An answer.")
    assert "nowhere" not in brief()


def test_the_output_of_an_ordinary_command_is_not_kept(machine, session, brief):
    session.ask("Log in")
    session.bash("vault read", "swordfish")
    assert "ran vault read" in brief() and machine.files_holding("swordfish") == []


def test_a_plan_is_quoted_where_it_was_made_and_only_named_once_a_commit_follows(session, brief):
    session.ask("Support sizes")
    session.use("ExitPlanMode", {"plan": PLAN})
    session.edit()
    assert in_order(brief(), "Support sizes", "accepted: Sizes / 1. Parse the suffix / 2. Round", "edited cart.py")
    session.bash("git commit -am Sizes", "[main 1a2b3c4] Sizes")
    assert "accepted: Sizes\n" in brief() and "Round the halves" not in brief()


def test_a_plans_dialog_that_was_declined_to_ask_a_question_gets_no_label(session, brief):
    session.ask("Support sizes")
    session.use("ExitPlanMode", {"plan": PLAN}, REFUSED + "will this handle 1.5G?", failed=True)
    session.say("Yes, the halves are rounded.")
    session.work("Good, build it", "sizes.py", answer="Built.")
    assert in_order(brief(), "Plan: Sizes", "will this handle 1.5G?", "halves are rounded", "build it", "Model: Built.")
    assert "refused" not in brief().lower() and "carried out" not in brief()


@pytest.mark.parametrize("opening", ["Your questions have been answered", "User has answered your questions"])
def test_dialog_answers_and_refusals_are_decisions_that_outlast_a_summary(session, brief, opening):
    session.ask("Add a queue. Don't change the public API.")
    answers = f'{opening}: "Which queue?"="RabbitMQ", "Durable?"="Yes, "always"". You can now continue.'
    session.use("AskUserQuestion", {"questions": [{"question": "Which queue?"}]}, answers)
    session.bash("psql -c 'drop table ledger'", REFUSED + "leave the ledger tables", failed=True)
    session.use("WebFetch", {"url": "https://example.com"}, REFUSED + "stay offline", failed=True)
    session.summarise()
    for part in (
        'Person, asked "Which queue?": RabbitMQ',
        '"Durable?": Yes, "always"',
        "stopping the model (tried to run psql -c 'drop table ledger'): leave the ledger tables",
        "stopping the model (tried to fetch https://example.com): stay offline",
        "Don't change the public API.",
    ):
        assert part in brief()


def test_a_paste_is_a_mark_and_a_long_prompt_keeps_both_ends(session, brief):
    log = "\n".join(f"ERROR line {n}" for n in range(900))
    session.ask(f'<pasted_content id="a">\n{log}\n</pasted_content id="a">\n\n and keep the retry limit at 3')
    assert "Person: [pasted 900 lines] and keep the retry limit at 3" in brief() and "ERROR" not in brief()
    session.ask(f"Look at this\n{log * 20}\nand keep the timeout")
    assert in_order(brief(), "Person: Look at this", "…", "and keep the timeout")


def test_a_short_reply_says_what_it_answered_even_across_a_summary(session, brief):
    session.ask("How do we cache?")
    session.say("Two ways:\n1. **Redis**, shared\n2. An LRU in the process\n3. None\n\nWhich do you want?")
    session.summarise()
    session.ask("option 2")
    assert in_order(brief(), "2. An LRU in the process", "Which do you want?", "Person: option 2")


@pytest.mark.parametrize("ours_too", [False, True])
def test_the_last_answer_of_a_turn_that_another_hook_continued(session, brief, ours_too):
    session.ask("Make all tests pass")
    session.stop("2 still fail")
    session.record("user", "Stop hook feedback:\n[all tests pass]: not yet", isMeta=True)
    if ours_too:
        session.hold()
    session.stop("All 40 pass", again=True)
    assert "All 40 pass" in brief() and "2 still fail" not in brief()


@pytest.mark.parametrize(
    "records",
    [
        [("Another Claude session sent a message:\n<teammate-message>idle</teammate-message>", {})],
        [("Check the deploy", {"promptSource": "system", "isMeta": True})],
        [("<bash-input>ls</bash-input>", {}), ("<bash-stdout>cart.py</bash-stdout>", {})],
    ],
)
def test_a_reply_to_something_other_than_the_person_is_not_the_last_answer(session, brief, records):
    session.work(answer="The cart is in.")
    for text, fields in records:
        session.record("user", text, **fields)
    session.stop("Noted.")
    assert "Person: Add a cart" in brief() and "The cart is in." in brief() and "Noted" not in brief()


def test_the_answer_after_background_work_is_the_last_answer(session, brief):
    session.work(answer="It runs in the background.")
    session.record("user", "<task-notification>done</task-notification>")
    session.stop("The audit found nothing.")
    assert "The audit found nothing." in brief()


def test_a_commit_outlasts_a_compaction(session, brief):
    session.work()
    session.bash("git commit -am Cart", "[main 1a2b3c4] Cart")
    session.compact("1. Primary Request and Intent:\n   Build it.")
    assert "Committed: 1a2b3c4 Cart" in brief()


def test_the_title_names_the_work(repo, session, brief):
    def title():
        brief()
        return Store(repo).get(1).title

    session.work("continue")
    assert title() == "Work on cart.py"
    session.work("Now add the tax")
    assert title() == "Now add the tax"
    session.record("ai-title", aiTitle="Cart and tax")
    session.work("yes")
    assert title() == "Cart and tax"


def test_the_clients_own_files_are_known_wherever_it_keeps_them(machine, repo):
    folder = machine.home / "work-config"
    session = machine.session(repo, CLAUDE_CONFIG_DIR=str(folder))
    session.ask("Support sizes")
    session.use("Write", {"file_path": str(folder / "plans/sizes.md"), "content": PLAN})
    session.use("Write", {"file_path": str(folder / "projects/shop/memory/MEMORY.md"), "content": "x"})
    assert not session.stop(permission_mode="plan").held
    assert "Parse the suffix" in machine.briefing(repo) and "MEMORY.md" not in machine.briefing(repo)


def test_a_private_block_hides_an_option_a_failure_and_an_order(machine, session, brief):
    session.ask("Go. <private>\nNever feed the walrus.\n</private>")
    session.bash("pytest", "<private>\nFAILED walrus.py::test\n</private>", failed=True)
    session.say("<private>\n1. Walrus\n2. Walrus too\n</private>\nWhich?")
    session.ask("2")
    assert "FAILED" in brief() and machine.files_holding("walrus") == []


class TestRewind:
    def abandon_a_move(self, session, *, summarise):
        session.ask("Move to MongoDB", parentUuid="point")
        session.edit("mongo.py")
        session.edit("mongo_helper.py", to=session.transcript.with_suffix("") / "subagents/agent-a.jsonl")
        session.call("mem_save", title="MongoDB is in", content=note("We moved"))
        if summarise:
            session.summarise(goal="Move to MongoDB", accomplished="Moved", next_steps="Drop postgres")
        session.stop("Moved to MongoDB.")
        session.ask("Add an index", parentUuid="point")
        session.edit("index.sql")

    @pytest.mark.parametrize("summarise", [False, True])
    def test_nothing_rewound_is_briefed_or_found(self, repo, session, brief, summarise):
        session.work("Add a cart")
        self.abandon_a_move(session, summarise=summarise)
        assert "mongo" not in brief().lower() and "postgres" not in brief()
        assert all(part in brief() for part in ("Add a cart", "cart.py", "Add an index", "index.sql"))
        [hit] = Store(repo).search("MongoDB")
        assert "rewound" in Store(repo).came_after(hit.memory.id)
        assert [turn.request for turn in Store(repo).turns(1)] == ["Add a cart", "Add an index"]

    def test_the_earlier_summary_stands_again(self, session, brief):
        session.work("Add a cart")
        session.summarise()
        self.abandon_a_move(session, summarise=True)
        assert (
            "Add the totals" in brief() and "postgres" not in brief() and "Uncommitted: index.sql, cart.py\n" in brief()
        )

    def test_a_withdrawn_summary_is_owed_again(self, session):
        self.abandon_a_move(session, summarise=True)
        assert session.stop().held

    def test_rewinding_again_and_further(self, repo, session, brief):
        for request, parent in [("Alpha", "p"), ("Bravo", "q"), ("Charlie", "q"), ("Delta", "q"), ("Echo", "r")]:
            session.ask(request, parentUuid=parent)
            session.say("Done.")
        brief()
        assert [turn.request for turn in Store(repo).turns(1)] == ["Alpha", "Delta", "Echo"]
        session.ask("Foxtrot", parentUuid="p")
        brief()
        assert [turn.request for turn in Store(repo).turns(1)] == ["Foxtrot"]

    def test_the_same_plan_again_is_kept_and_the_rewound_tasks_are_not(self, session, brief):
        for number, task in enumerate(["Move to MongoDB", "Add an index"], start=1):
            session.ask("Support sizes", parentUuid="point")
            session.use("ExitPlanMode", {"plan": PLAN})
            session.use("TaskCreate", {"subject": task}, f"Task #{number} created")
            assert "Round the halves" in brief() and f"Open tasks: {task}\n" in brief()

    def test_a_note_that_is_saved_again_stands(self, session, brief):
        for _ in range(2):
            session.ask("Note the prices", parentUuid="point")
            session.call("mem_save", title="Prices are cents", content=note())
            session.stop()
        assert "Prices are cents" in brief()

    def test_a_deleted_record_does_not_come_back(self, repo, session, brief):
        session.work("Paint the walrus")
        Store(repo).delete(1)
        self.abandon_a_move(session, summarise=False)
        assert "walrus" not in brief()


class TestShellEdits:
    @pytest.fixture(autouse=True)
    def files(self, machine, repo):
        for name in ("old.py", "gone.py", "dirty.py", "removed_earlier.py"):
            machine.commit(repo, name, name)
        machine.commit(repo, ".gitignore", "*.log")
        (repo / "dirty.py").write_text("the person's own change")
        (repo / "removed_earlier.py").unlink()
        time.sleep(0.02)

    @pytest.mark.parametrize(
        ("command", "listed"),
        [
            ("sed -i s/shop/store/ README.md", "Uncommitted: README.md"),
            ("git mv old.py 'new name.py'", "Uncommitted: old.py (deleted), new name.py"),
            ("rm gone.py; echo x > build.log; echo y > /dev/null", "Uncommitted: gone.py (deleted)"),
            ("mkdir src; sh -c 'echo x > src/ñ.py'", "Uncommitted: src/ñ.py"),
            ("sh -c 'echo x >> README.md' && git commit -qm Readme README.md", "Changed: README.md"),
        ],
    )
    @pytest.mark.parametrize("stops", [True, False])
    def test_they_are_work_and_what_was_dirty_before_is_not(self, session, brief, command, listed, stops):
        session.ask("Hello")
        session.ask("Tidy up")
        session.shell(command)
        assert not stops or session.stop().held
        [line] = [line for line in brief().splitlines() if line.startswith(("Uncommitted:", "Changed:"))]
        assert line == listed

    def test_reading_and_checking_neither_run_git_nor_count(self, machine, repo, session):
        spy = machine.root / "bin/git"
        spy.parent.mkdir()
        spy.write_text(f"#!/bin/sh\n: > {machine.root}/git-ran\n")
        spy.chmod(0o700)
        session.environment["PATH"] = str(spy.parent)
        session.ask("What changed?")
        session.bash("git status && cat dirty.py | sed -n 1p; pytest -q 2>&1 | tail", "3 passed")
        assert not session.stop().held and not (machine.root / "git-ran").exists()

    def test_when_git_hangs_the_plain_forms_are_still_listed(self, machine, session, brief):
        hung = machine.root / "bin/git"
        hung.parent.mkdir()
        hung.write_text("#!/bin/sh\nexec /bin/sleep 600\n")
        hung.chmod(0o700)
        session.environment["PATH"] = str(hung.parent)
        session.ask("Tidy up")
        session.shell("rm -f gone.py .git/index.lock")
        assert session.stop().held and "gone.py (deleted)" in brief() and "index.lock (deleted)" not in brief()

    def test_the_clients_own_list_is_used(self, repo, session, brief):
        session.ask("Format it")
        listed = {"bashEditDiff": {"changedFiles": [str(repo / "dirty.py"), str(repo / "removed_earlier.py")]}}
        session.bash("./format", toolUseResult=listed)
        assert "removed_earlier.py (deleted), dirty.py" in brief()

    def test_a_backfill_reads_the_plain_forms(self, machine, repo):
        old = machine.session(repo)
        old.ask("Tidy up")
        old.bash("cd src && mv a.py b.py && cp x.py lib/ && cat > c.py <<EOF\nrm no.py\nEOF\nrm -f /tmp/z $X *.pyc")
        machine.cli("backfill")
        assert "- src/c.py\n- src/lib/x.py\n- src/b.py\n- src/a.py (deleted)" in machine.record_of(old.id)


class TestTurns:
    @pytest.fixture(autouse=True)
    def long_session(self, session):
        for number in range(1, 46):
            session.ask("Never push without asking about the walrus" if number == 12 else f"Polish part {number}")
            session.say("Understood, tusks and all." if number == 12 else f"Polished part {number}.")
        session.edit()
        session.summarise()

    def test_a_turn_is_found_after_a_summary_with_its_answer(self, store):
        [hit] = store.search("walrus", type="automatic")
        assert hit.snippet == "Turn 12: Never push without asking about the walrus -> Understood, tusks and all."
        assert hit.turn == 12 and len(store.turns(hit.memory.id)) == 45

    def test_a_session_is_given_once_and_crowds_out_nothing(self, store):
        store.save("Varnish", note("We polish with wax, and " + "more words " * 99))
        assert sorted(hit.memory.kind for hit in store.search("polish cart")) in (
            ["automatic", "note"],
            ["note", "summary"],
        )

    def test_a_session_finds_its_earlier_turns_but_not_its_current_prompt(self, session):
        session.ask("What did we say about narwhals and tusks?")
        assert "No memories match" in session.call("mem_search", query="narwhals")
        assert "Turn 12" in session.call("mem_search", query="tusks")

    def test_ids_keep_working_and_say_what_came_after(self, session):
        record = session.call("mem_get_observation", id=1)
        assert "newer account is #" in record and "Turn 45\nPerson: Polish part 45" in record
        assert "Turn 11" not in session.call("mem_get_observation", id=1, turn=12)
        assert "has no turn 99" in session.call("mem_get_observation", id=1, turn=99)
        id = session.summarise().split()[0]
        session.work("Add the totals", "totals.py")
        assert "Work came after this, and #1" in (text := session.call("mem_get_observation", id=id))
        assert "totals.py" in text

    def test_export_and_import_keep_them(self, machine, repo):
        machine.cli("export", "--all", path := machine.root / "all.json")
        elsewhere = {"ENGRAM_HOOKS_HOME": str(machine.root / "other")}
        machine.cli("import", path, env=elsewhere)
        assert "Turn 12" in machine.cli("search", "tusks", cwd=repo, env=elsewhere).stdout
        again = json.loads(machine.cli("export", "--all", "-", env=elsewhere).stdout)
        assert again["memories"] == json.loads(path.read_text())["memories"]
        assert "Nothing to repair" in machine.cli("repair", env=elsewhere).stdout

    @pytest.mark.parametrize("how", ["forget 1", "forget --session ID", "prune --older-than 30d"])
    def test_erasing_takes_them(self, machine, repo, session, how):
        machine.cli("done", 1, cwd=repo)
        machine.sql("UPDATE memories SET updated_at = updated_at - 40 * 86400")
        machine.cli(*how.replace("ID", session.id).split(), "--yes", cwd=repo)
        assert machine.files_holding("tusk") == machine.files_holding("walrus") == []

    def test_deleting_hides_them_until_they_are_restored(self, machine, store):
        store.delete(1)
        assert store.search("tusks") == []
        assert store.restore(1).content == store.get(1).content != ""
        assert store.search("tusks") and "Nothing to repair" in machine.cli("repair").stdout


def test_a_secret_that_a_dialog_asks_for_is_not_kept(machine, session, brief):
    session.ask("Connect")
    session.use("AskUserQuestion", {}, 'Your questions have been answered: "What is the DB password?"="Kq8vLm2zzP". ')
    assert "DB password" in brief() and machine.files_holding("Kq8vLm2zzP") == []
