"""What opens a thread besides steps and edits, which comes first, and what is set aside."""

import json
import time

import pytest

from engram_hooks import Store
from engram_hooks.transfer.formats import written
from tests.support.machine import in_order, unfinished
from tests.work.conftest import NUMBERED, do_chores, reasons, steps_of, summarise

PLAN = "# Cache the price list\n\n1. Add a table of prices in cache.py, keyed by product and by currency\n2. Expire it"
REFUSED = "The user doesn't want to proceed with this tool use."


def test_unfinished_work_leads_past_any_number_of_chores(machine, repo, rate_limiting):
    for number in range(6):
        summarise(repo, f"Chore {number}", accomplished=f"Finished chore {number}")
    reply = machine.session(repo).start()
    assert unfinished(reply.context)[0] == 1 and NUMBERED in reply.context
    assert "Last session: #7 Chore 5 (main, just now, saved by hand)\n  Done: Finished chore 5" in reply.context
    assert "chore 4" not in reply.context and "None" not in reply.context
    assert reply.notice == "engram-hooks: unfinished: #1 Rate limiting\nNext: Add the Retry-After header"


def test_all_open_work_is_listed_with_this_branchs_first(machine, repo):
    for branch, goal in [("main", "Exports"), ("pager", "Pager"), ("pager", "Sorting"), ("login", "Login")]:
        machine.git(repo, "checkout", "-qB", branch)
        summarise(repo, goal, f"Finish {goal}")
    machine.git(repo, "checkout", "-q", "main")
    for number in range(20):
        summarise(repo, f"Chore {number}")
    reply = machine.session(repo).start()
    assert unfinished(reply.context)[0] == 1 and "(also open: #4 Login, and 2 more)" in reply.notice
    assert "\n#4 Login (login, just now)\n  4.1 Finish Login\n  Done: Some of it\n#3 Sorting" in reply.context
    assert [thread["title"] for thread in machine.json("next", cwd=repo)] == ["Exports", "Login", "Sorting", "Pager"]


def test_what_does_not_fit_is_counted(repo, brief):
    for number in range(30):
        summarise(repo, f"Piece {number}", f"Finish part {number}")
    assert brief().count("Finish part") == 10 and "20 more open" in brief()


def test_a_sessions_list_and_its_later_request_that_was_interrupted_are_both_told(machine, repo, session, brief):
    session.summarise()
    session.ask("Now move the sessions to Redis")
    session.edit("store.py")
    brief()
    machine.session(repo).summarise(goal="Fix the pager", next_steps="Deploy the pager")
    assert in_order(
        brief(), "(unfinished", "Person: Now move the sessions to Redis", "mid-turn", "Uncommitted: store.py"
    )
    assert "\n  1.1 Add the totals" in brief()


class TestNothingElseOpensAThread:
    def test_a_red_test(self, repo, session, brief):
        session.ask("Is the suite green?")
        session.bash("pytest", "1 failed in 1s", failed=True)
        session.stop("One test is red.")
        assert reasons(repo) == [] and not unfinished(brief()) and "pytest FAILED" in brief()

    def test_pending_tasks_after_the_work_is_committed(self, repo, session, brief):
        session.ask("Build the cart")
        session.use("TaskCreate", {"subject": "Wire discount codes"}, "Task #1 created")
        session.compact("7. Pending Tasks:\n - Print the receipt")
        session.edit()
        session.shell("git add . && git commit -m Cart")
        session.stop()
        assert reasons(repo) == [] and not unfinished(brief())

    def test_esc_on_a_question_after_finished_work(self, repo, session):
        session.work()
        session.shell("git add . && git commit -m Cart")
        session.stop()
        session.ask("What time is it in Tokyo?")
        session.record("user", "[Request interrupted by user]")
        assert reasons(repo) == []


class TestAPlan:
    @pytest.fixture(autouse=True)
    def proposed(self, session):
        session.ask("How would we make the prices faster?")
        session.use("ExitPlanMode", {"plan": PLAN}, REFUSED, failed=True)
        session.record("user", "[Request interrupted by user for tool use]")
        session.end()

    @pytest.mark.parametrize("branch", ["main", "prices"])
    def test_declined_for_now_it_is_set_aside_by_the_third_chore(self, machine, repo, store, brief, branch):
        machine.git(repo, "switch", "-qC", branch)
        do_chores(machine, repo, 2)
        assert "keyed by product" in brief()
        do_chores(machine, repo, 1)
        assert store.next() == [] and [each.state for each in store.next(all=True)] == ["set aside"]

    @pytest.mark.parametrize("by", ["its transcript", "its very words"])
    def test_the_session_that_is_handed_it_takes_it_over(self, machine, repo, session, by):
        plan = PLAN if by == "its very words" else f"{PLAN} hourly\n\nRead the transcript at: {session.transcript}"
        heir = machine.session(repo)
        heir.start("clear")
        heir.work(f"Implement the following plan:\n\n{plan}")
        assert reasons(repo) == ["uncommitted changes"]
        heir.shell("git add . && git commit -m Cache")
        heir.stop()
        assert Store(repo).next(all=True) == []

    def test_a_summary_that_continues_it_takes_the_plan_along(self, machine, repo, brief):
        heir = machine.session(repo)
        heir.work("ok, go ahead with the plan", "cache.py")
        assert reasons(repo) == ["uncommitted changes", "a plan with no edit after it"]
        heir.summarise(next_steps="Expire it", continues=[1])
        assert steps_of(repo) == [["1. Expire it"]] and "Plan: Cache the price list" in brief()


class TestACutOffTurn:
    @pytest.fixture(autouse=True)
    def cut_off(self, session):
        session.ask("Where is the pager?")
        session.use("Grep", {"pattern": "pager"})
        session.hook("pre-compact")

    def test_three_later_sessions_that_edit_set_it_aside(self, machine, repo, brief):
        do_chores(machine, repo, 2)
        assert unfinished(brief())[0] == 1
        do_chores(machine, repo, 1)
        assert "pager? (set aside)" in brief() and not unfinished(brief())
        assert "1 set aside (`engram-hook next --all`)" in brief() and reasons(repo) == []
        assert "Where is the pager?" in machine.cli("next", "--all", cwd=repo).stdout
        assert Store(repo).done(1, undo=True).state == "open"

    def test_talk_does_not(self, repo, brief):
        for number in range(4):
            summarise(repo, f"Question {number}")
        assert unfinished(brief())[0] == 1

    def test_with_no_edit_it_leads_only_until_some_session_works(self, repo, session, rate_limiting, brief):
        session.use("Grep", {"pattern": "offset"})
        assert [thread.id for thread in Store(repo).next()] == [1, rate_limiting]
        summarise(repo, "A chore")
        assert [thread.id for thread in Store(repo).next()] == [rate_limiting, 1]
        assert unfinished(brief()) == [1, rate_limiting]

    def test_a_summary_of_the_session_that_took_it_up_ends_it(self, machine, repo):
        later = machine.session(repo)
        later.start()
        later.work("continue", "pager.py")
        later.summarise(goal="Pager", next_steps="None", continues=[1])
        assert reasons(repo) == []


class TestSteps:
    def test_a_month_away_ages_nothing(self, repo, rate_limiting, store, days_later):
        days_later(45)
        assert unfinished(store.context())[0] == 1 and NUMBERED in store.context()

    def test_only_time_and_ten_working_sessions_together_set_them_aside(
        self, machine, repo, rate_limiting, store, days_later
    ):
        do_chores(machine, repo, 10)
        assert NUMBERED in store.context()
        days_later(45)
        assert "Retry" not in store.context() and "1 set aside (`engram-hook next --all`)" in store.context()
        assert store.next() == [] and [thread.state for thread in store.next(all=True)] == ["set aside"]
        store.done(1, undo=True)
        assert NUMBERED in store.context()


def test_of_upstreams_summaries_only_the_newest_is_open(machine, repo, store):
    content = "## Goal\nTopic {0}\n## Accomplished\nx\n## Next Steps\nStep {0}"
    rows = [
        {"id": number, "type": "session_summary", "project": "shop", "content": content.format(number)}
        | {"created_at": written(time.time() - 1000 + number)}
        for number in range(1, 101)
    ]
    (path := machine.root / "engram.json").write_text(json.dumps({"observations": rows}))
    machine.cli("import", path)
    assert steps_of(repo) == [["1. Step 100"]] and "more open" not in store.context()
    assert store.search("Topic 37")[0].memory.title == "Topic 37"
    store.done(5, undo=True)
    machine.cli("import", path)
    assert steps_of(repo) == [["1. Step 100"], ["1. Step 5"]]
