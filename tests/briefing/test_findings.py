"""The briefing keeps what git cannot give back: what the person wanted, and what the model had found out."""

import json
import time

import pytest

from engram_hooks import Store
from engram_hooks.project import git
from tests.support.machine import in_order, note

CAUSE = "The 12 failures in test_mail.py predate this change: they need a running SMTP server, which is not here."
NEXT = "One failure is mine. load() reads the alias before the defaults, so I will swap those two and run it again."
PLAN = (
    "# Plan: Cache the price list\n\n## Context\nPrices are read on every request.\n\n## Steps\n1. Add cache.py\n"
    + ("   - a detail of the first step\n" * 60 + "2. Expire it nightly\n")
)


class TestWhatTheModelSaid:
    @pytest.fixture(autouse=True)
    def under_way(self, session):
        session.ask("Rename the config keys")
        for remark in ("An early guess. " * 8, "Another. " * 12, CAUSE, "Let me look.", NEXT, "Running it.", "Now."):
            session.say(remark)
            session.use("Grep", {"pattern": "alias"})

    def test_the_last_remarks_of_a_cut_off_turn_are_kept(self, brief):
        assert in_order(brief(), "Another.", CAUSE, NEXT, "Model: Now.")
        assert "early guess" not in brief() and "Let me look" not in brief()

    def test_they_outlast_a_request_in_mid_turn(self, session, brief):
        session.record("user", "[Request interrupted by user]")
        session.ask("it's in src/settings")
        session.use("Grep", {"pattern": "db"})
        assert f"Model: {NEXT}" in brief()

    def test_an_answer_replaces_them(self, machine, session, brief):
        session.edit()
        session.stop("All done.")
        assert "SMTP" not in brief() and machine.sql("SELECT 1 FROM memories WHERE sections LIKE '%SMTP%'") == []

    def test_they_are_redacted(self, machine, session, brief):
        session.say(f"{CAUSE} <private>walrus</private>")
        session.say("And on.")
        session.edit()
        assert "SMTP" in brief() and machine.files_holding("walrus") == []


class TestWhatThePersonAsked:
    def test_the_request_that_set_the_task_and_then_the_corrections(self, session, brief):
        session.work("Rename db to db_url everywhere. Keep the old name working", answer="Shall I start with load()?")
        for request in ("yes", "I don't want a new dependency for this", "ok"):
            session.work(request)
        for number in range(25):
            session.work(f"Correction number {number}, which is about as long as a real one would be")
        briefing = brief()
        assert in_order(
            briefing, "Person: Rename db to db_url everywhere. Keep the old", "don't want a new", "number 23"
        )
        assert "Person: Correction number 24" in briefing and " turns left out]" in briefing
        assert "Left out: parts of #1" in briefing and "nothing more to fetch" not in briefing

    def test_a_yes_says_what_it_answered(self, session, brief):
        session.work("Add a cart", answer="Done. Shall I keep prices in cents?")
        session.work("yes")
        session.work("Now the tax")
        assert "Model: Done. Shall I keep prices in cents?\nPerson: yes\n" in brief()

    def test_they_outlast_a_summary(self, session, brief):
        session.work("Add a cart, without any floats")
        session.summarise()
        assert "Person: Add a cart, without any floats" in brief()

    def test_the_work_that_is_open_is_named_for_what_was_asked_after_the_commit(self, machine, store, session, brief):
        machine.configure('stop = "off"')
        session.work("Fix the healthcheck")
        session.shell("git add . && git commit -m Healthcheck")
        session.stop("Fixed.")
        session.work("Move the toolbar to the bottom")
        assert [thread.title for thread in store.next()] == ["Move the toolbar to the bottom"]
        assert in_order(brief(), "Person: Fix the healthcheck", "Model: Fixed.", "Person: Move the toolbar")

    def test_a_commit_does_not_end_work_that_a_summary_leaves_open(self, session, brief):
        session.work("Add on_evict to each cache, and never fire it for pop()")
        session.shell("git add . && git commit -m LRU")
        session.summarise(next_steps="The other caches")
        session.stop("LRU is in.")
        session.work("Now TTLCache")
        assert in_order(brief(), "Person: Add on_evict to each", "Person: Now TTLCache")

    def test_a_summarys_instructions_stay_with_its_thread(self, machine, repo, session, brief):
        session.work("Add a cart")
        session.summarise(instructions="No docs changes yet")
        later = machine.session(repo)
        later.start()
        later.work("continue")
        later.summarise(continues=[2])
        assert "Constraints, as of then: No docs changes yet" in brief()

    @pytest.mark.parametrize("stuck", ["<task-notification>x</task-notification>", '{"task_id":"b3"}', "/exit", "oops"])
    def test_a_request_typed_in_mid_turn_whatever_else_is_queued(self, session, brief, stuck):
        session.ask("Add a cart")
        session.edit()
        operations = [("enqueue", stuck), ("enqueue", "use cents"), ("remove", None)]
        if stuck == "oops":
            operations.insert(1, ("popAll", stuck))
        for operation, content in operations:
            session.line({"type": "queue-operation", "operation": operation, "content": content})
        assert "Person: use cents" in brief() and stuck not in brief()

    def test_a_background_task_is_no_request(self, session, brief):
        session.work()
        for operation in ("enqueue", "remove"):
            session.line({"type": "queue-operation", "operation": operation, "content": '{"task_id":"b3","a":"b"}'})
        assert "task_id" not in brief() and "Stopped" not in brief()


def test_a_handed_plan_names_the_session_and_is_briefed_by_its_gist(session, brief):
    session.ask(
        f"Implement the following plan:\n\n{PLAN}\n\nIf you need specific details from before exiting plan mode"
    )
    session.edit("cache.py")
    for part in (
        "#1 Cache the price list (",
        "Prices are read on every",
        "2. Expire it nightly",
        "parts of #1",
    ):
        assert part in brief()
    assert "a detail" not in brief() and "following plan" not in brief()
    whole = session.call("mem_get_observation", id=1)
    assert whole.count("a detail") == 60 and "specific details" not in whole


def test_a_long_heredoc_is_told_by_its_description(session, brief):
    session.ask("Convert the fixtures")
    script = "python - <<'E'\n" + "print('a line of the script')\n" * 20 + "E"
    session.use("Bash", {"command": script, "description": "Rewrite the fixtures as JSON"})
    session.use("Bash", {"command": "ls fixtures", "description": "List them"})
    assert "ran python - <<'E' … (Rewrite the fixtures as JSON); ran ls fixtures\n" in brief()


def test_a_command_that_was_cut_off_has_its_edits_briefed(repo, session, brief):
    session.ask("Convert the fixtures")
    session.record("assistant", [{"type": "tool_use", "id": "cut", "name": "Bash", "input": {"command": "./fix.py"}}])
    (repo / "README.md").write_text("Converted")
    assert "ran ./fix.py (no result)" in brief() and "Uncommitted: README.md" in brief()


class TestChecks:
    @pytest.fixture(autouse=True)
    def at_work(self, session):
        session.ask("Fix the cart")
        session.edit()

    @pytest.mark.parametrize(
        ("command", "output", "place"),
        [
            (
                "mix test",
                "  1) test adds (CartTest)\n     test/cart_test.exs:12\n5 tests, 1 failure",
                "test/cart_test.exs:12",
            ),
            (
                "pytest",
                "E   assert 1 == 2\n\ntests/test_cart.py:9: AssertionError\n1 failed in 1s",
                "tests/test_cart.py:9",
            ),
            (
                "go test ./...",
                "--- FAIL: TestAdd (0.00s)\n    cart_test.go:9: got 3\nFAIL\tshop\t0.1s",
                "cart_test.go:9",
            ),
            ("cargo test", "test adds ... FAILED\nthread 'adds' panicked at src/cart.rs:7:5:", "src/cart.rs:7"),
            (
                "npm test",
                "FAIL a.test.js\n at x (node_modules/j/i.js:1:2)\n at y (src/a.test.js:3:5)",
                "src/a.test.js:3",
            ),
            ("python -m unittest", 'FAIL: test_a (t.T.test_a)\n  File "t.py", line 4, in test_a', "t.py:4"),
        ],
    )
    def test_a_failure_has_its_file_and_line(self, session, brief, command, output, place):
        session.bash(command, output, failed=True)
        assert f"\n  at {place}\n" in brief()

    @pytest.mark.parametrize("is_fixed", [True, False])
    def test_of_two_runs_in_one_command_the_last_counts(self, session, brief, is_fixed):
        outputs = ["FAILED t.py::test_a - IndexError\n1 failed in 1s", "270 passed in 2s"]
        output = "\n".join(outputs if is_fixed else reversed(outputs))
        session.bash("pytest -k a | tail -5\nsed -i s/a/b/ cart.py\npytest | tail -5; git status", output)
        assert ("Check: pytest passed (270" in brief(), "FAILED" in brief()) == (is_fixed, not is_fixed)

    def test_a_result_that_cannot_be_read_is_nothing_or_the_models_next_words(self, session, brief):
        session.bash("pytest", "9 passed in 1s")
        session.bash("pytest | grep -c ok", "7")
        assert "Check: pytest passed" in brief() and brief().count("Check:") == 1 and "clear" not in brief()
        session.say("Two of the nine are still red.")
        assert 'The model then said: "Two of the nine are still red."' in brief()

    @pytest.mark.parametrize(
        ("failing", "passing"),
        [
            ("go test ./...", "mise run test"),
            ("go build ./...", "mise run test"),
            ("golangci-lint run", "mise run fmt && mise run lint"),
            ("go test ./...", "./dev test"),
            ("go test ./...", "docker compose exec api go test ./..."),
            ("go test ./...", "bash scripts/test.sh"),
        ],
    )
    def test_a_pass_through_a_task_runner_or_a_wrapper_replaces_a_failure(self, session, brief, failing, passing):
        session.bash(failing, "cart.go:9:2: undefined: total", failed=True)
        assert "FAILED" in brief()
        label = "[test] " if "mise" in passing else ""
        session.bash(passing, f"{label}ok  \tshop/cart\t0.004s")
        assert "passed" in brief() and "undefined" not in brief()

    @pytest.mark.parametrize(
        "command", ["pip install pytest", "which pytest", "git add test", "rm -r test", "createdb test", "black test"]
    )
    def test_naming_a_runner_is_not_running_it(self, session, brief, command):
        session.bash(command)
        assert "Check:" not in brief()


@pytest.mark.parametrize("passed_between", [False, True])
def test_a_test_that_was_red_before_this_work_is_marked(machine, repo, brief, passed_between):
    mail, keys = "FAILED tests/test_mail.py::test_send - Refused", "FAILED tests/test_cfg.py::test_keys - KeyError"
    outputs = [f"{mail}\n1 failed in 2s", *["9 passed in 1s"] * passed_between, f"{mail}\n{keys}\n2 failed in 1s"]
    for number, output in enumerate(outputs):
        session = machine.session(repo)
        session.ask(f"Task number {number}")
        session.bash("pytest", output, failed="failed" in output)
        session.stop()
    session.work("Rename the keys")
    assert (f"{mail} [failing since before this work" in brief()) is not passed_between and f"{keys}\n" in brief()


class TestACommandThatKeepsFailing:
    def run_sessions(self, machine, repo, *each_runs):
        for commands in each_runs:
            session = machine.session(repo)
            session.ask("Run the tests")
            for command, output in commands:
                session.bash(command, output)
            session.stop()

    def test_its_forms_are_one_line_from_the_third_session_until_it_works(self, machine, repo, brief):
        error = "error: unrecognized subcommand 'cargo'\n\nUsage: dev <COMMAND>"
        forms = ("dev cargo test 2>&1 | tail -5", "dev cargo build", "cd api && dev cargo test -p api")
        runs = [
            [(form, error), ("dev up", "a"), ("touch test", ""), ("cargo test", "test result: ok. 5 passed")]
            for form in forms
        ]
        self.run_sessions(machine, repo, *runs[:2])
        assert "Keeps failing" not in brief()
        self.run_sessions(machine, repo, runs[2], [("dev up", "ready"), ("dev help cargo", "Usage")])
        line = "`dev cargo test -p api` (unrecognized subcommand 'cargo', 3 sessions). `cargo test` worked."
        assert f"Keeps failing here: {line}" in brief()
        self.run_sessions(machine, repo, [("dev cargo check", "Finished")])
        assert "Keeps failing" not in brief()

    @pytest.mark.parametrize(
        ("command", "output", "counts"),
        [
            ("npm test", "/bin/bash: line 1: npm: command not found", True),
            ("uv run pytest -q", "(eval):1: command not found: uv", True),
            ("python3 -m pytest", "/usr/bin/python3: No module named pytest", True),
            ("npm run lint", 'npm error Missing script: "lint"', True),
            ("make check", "make: *** No rule to make target 'check'.  Stop.", True),
            ("pytest --cov=shop", "pytest: error: unrecognized arguments: --cov=shop", True),
            ("./scripts/ci.sh", "bash: ./scripts/ci.sh: No such file or directory", True),
            ("python bin/x.py", "python: can't open file '/shop/bin/x.py': [Errno 2] No such file or directory", True),
            ("python -V", "bash: python: orden no encontrada", True),
            ("uv run pytest", "error: Failed to spawn: `pytest`", True),
            ("go test ./...", '--- FAIL: TestRoot\n  Error: unknown command "frob" for "shop"', False),
            ("cat notes.txt", "cat: notes.txt: No such file or directory", False),
            ("cd api && ls", "bash: cd: api: No such file or directory", False),
            ("grep -r frob .", 'cli.go: unknown command "frob"', False),
            ("which pnpm", "pnpm not found", False),
        ],
    )
    def test_what_counts(self, machine, repo, brief, command, output, counts):
        self.run_sessions(machine, repo, *[[(command, output)]] * 3)
        assert (f"Keeps failing here: `{command}`" in brief()) is counts and ("Keeps" in brief()) is counts

    def test_at_most_two_are_told(self, machine, repo, brief):
        self.run_sessions(machine, repo, *[[(name, f"sh: 1: {name}: not found") for name in ("aa", "bb", "cc")]] * 3)
        assert brief().count("Keeps failing") == 2


def test_on_another_branch_only_real_changes_to_a_notes_files_are_marked(machine, repo, store, brief):
    machine.git(repo, "switch", "-qc", "feature")
    machine.commit(repo, "cart.py", "cents")
    (repo / "README.md").write_text("About cents")
    store.save("Cents", note(where="cart.py, README.md"))
    machine.git(repo, "commit", "-qam", "Docs")
    machine.git(repo, "switch", "-q", "main")
    assert "since then" not in brief() and store.drift(1) == {}
    time.sleep(1)  # commits on two branches are put in order by their times, which are whole seconds
    machine.commit(repo, "README.md", "Rewritten")
    assert "Cents [since then: README.md changed]" in brief()


def test_git_is_asked_no_more_often_for_many_notes_from_another_branch(machine, repo, store, monkeypatch):
    calls, run, counts = [], git.run, []
    monkeypatch.setattr(git, "run", lambda *given, **more: calls.append(given) or run(*given, **more))
    for number in range(4):
        machine.commit(repo, f"{number}.py", "old")
        store.save(f"Note {number}", note(f"Note {number}", where=f"{number}.py"))
        machine.commit(repo, f"{number}.py", f"new {number}")
        calls.clear()
        assert store.context().count(".py changed]") == number + 1
        counts.append(len(calls))
    assert len(set(counts)) == 1


def test_a_write_to_the_clients_own_memory_folder_is_no_edit(machine, repo, session, brief):
    (machine.home / ".claude").mkdir(exist_ok=True)
    (machine.home / ".claude/settings.json").write_text(json.dumps({"autoMemoryDirectory": "~/notes"}))
    session.ask("Remember that I like tabs")
    session.edit(machine.home / "notes/tabs.md")
    assert not session.stop().held and "tabs.md" not in brief()


def test_the_final_answer_is_kept_when_another_hooks_feedback_is_written_before_we_read(session, brief):
    session.ask("/goal all tests pass")
    session.edit()
    session.say("A first try.")
    session.record("user", "Stop hook feedback:\nThe goal is not met.", isMeta=True)
    assert session.hook("stop", last_assistant_message="A first try.").held
    session.hold()
    session.stop("Now they all pass.", again=True)
    assert "Model: Now they all pass." in brief()


def test_files_that_a_rewind_restored_are_not_briefed_as_changed(machine, repo, session, brief):
    session.work("Add a cart", "cart.py")
    session.work("Rewrite the README", "README.md")
    (repo / "README.md").write_text("shop")
    session.end()
    assert "Uncommitted: cart.py\n" in brief() and "Changed" not in brief()


def test_it_says_what_is_whole_and_gives_the_works_own_notes_whole(machine, repo, session, brief):
    Store(repo).save("Unrelated", note("Tabs are wide"))
    session.call("mem_save", title="Cents", content=note())
    session.summarise(discoveries="Floats round")
    assert "nothing more to fetch of #3." in brief() and "Start on none of this unless asked" in brief()
    assert "Its whole text: What: Prices are cents" in brief() and "Tabs are wide" not in brief()
    session.summarise(discoveries="Floats round. " * 200)
    assert "nothing more to fetch" not in brief() and "Left out: parts of #4" in brief()
