"""A summary's steps, and what continues them. Only the model says that two summaries are one piece of work."""

import pytest

from engram_hooks import InvalidInput, Store
from tests.support.machine import call
from tests.work.conftest import NUMBERED, STEPS, steps_of, summarise

PLAN = "# Move the queue to Postgres\n\n1. Add the jobs table\n2. Write to both\n3. Drop redis"


def listed(repo, **options):
    return [(thread.id, thread.title) for thread in Store(repo).next(**options)]


class TestContinuing:
    def test_it_replaces_the_steps_and_changes_no_earlier_summary(self, machine, repo, store, rate_limiting):
        before = store.get(1)
        saved = summarise(repo, "Limits", "Load test\nMigrate the buckets table", continues=[1])
        assert steps_of(repo) == [["1. Load test", "2. Migrate the buckets table"]] and store.get(1) == before
        assert saved.continued == (1,)
        assert saved.set_aside == ("#1.1 Add the Retry-After header", "#1.3 Document the quota settings")
        shown = machine.cli("next", "--all", cwd=repo).stdout
        assert "1.3 Document the quota settings  (set aside: replaced)" in shown and "continued by #2" in shown
        assert "#2 is the newest" in store.came_after(1)

    def test_none_finishes_the_work(self, repo, rate_limiting, brief):
        summarise(repo, "Limits", continues=[1])
        assert steps_of(repo) == [] and "Retry" not in brief()

    def test_two_pieces_become_one_with_the_constraints_of_both(self, repo, brief):
        summarise(repo, "Pager", "Fix the offset", instructions="No new queries")
        summarise(repo, "Sorting", "Sort by date", instructions="Keep it stable")
        summarise(repo, "Lists", "Ship both", continues=[1, 2])
        assert listed(repo) == [(3, "Lists")] and "No new queries" in brief() and "Keep it stable" in brief()

    def test_an_earlier_id_means_the_newest_continuation(self, repo, session, rate_limiting):
        for step in ("Load test", "Write it up"):
            session.summarise(next_steps=step, continues=[rate_limiting])
        assert steps_of(repo) == [["1. Write it up"]]

    def test_a_list_that_the_session_was_never_shown_stays_beside_its_own(self, machine, repo, rate_limiting):
        one, other = machine.session(repo), machine.session(repo)
        one.start()
        other.start()
        other.summarise(next_steps="Load test", continues=[1])
        assert "nothing was closed. The open steps are: 2.1 Load test" in one.call("mem_done", ids=[1])
        assert "both lists stay. Its list is #2 Add a cart: 2.1 Load test" in one.summarise(continues=[1])
        one.summarise(next_steps="Apply the discounts", continues=[1])
        assert steps_of(repo) == [["1. Apply the discounts"], ["1. Load test"]]

    def test_a_mistake_in_it_is_told_and_the_summary_is_saved(self, repo, session, rate_limiting):
        reply = session.summarise(continues=[1, 99, "soon"])
        assert "no memory #99" in reply and "named by its #id" in reply and steps_of(repo) == [["1. Add the totals"]]

    def test_a_step_is_not_taken_for_its_whole_list(self, repo, session, rate_limiting):
        assert "a step cannot be continued" in session.summarise(next_steps="None", continues=["1.1"])
        assert len(steps_of(repo)[0]) == 3

    def test_the_same_short_update_of_two_pieces_keeps_both(self, repo, store, rate_limiting):
        summarise(repo, "Pager", "Fix the offset")
        for id in (1, 2):
            store.summarise(accomplished="Rebased", continues=[id])
        assert listed(repo) == [(4, "Pager"), (3, "Rate limiting")]

    def test_it_can_be_undone(self, repo, store, rate_limiting):
        summarise(repo, "Other work", "Paint the walrus", continues=[1])
        assert store.done(1, undo=True).id == 1
        assert listed(repo) == [(2, "Other work"), (1, "Rate limiting")]

    def test_the_same_call_again_adds_no_second_list(self, repo, session, rate_limiting):
        session.summarise(continues=[])
        assert "#2 was already saved" in session.summarise(continues=[1])
        assert listed(repo) == [(2, "Add a cart")]


class TestWhatCarriesOver:
    @pytest.fixture(autouse=True)
    def first(self, repo):
        summarise(repo, "Rate limiting", STEPS, instructions="No redis", discoveries="The proxy strips headers")

    def test_an_update_is_a_few_words(self, machine, repo, brief):
        for step in ("Load test", "Write it up"):
            saved = Store(repo).summarise(next_steps=step, continues=[1])
        assert (saved.missing, saved.memory.title) == ((), "Rate limiting")
        for shown in (brief(), call(repo, "mem_get_observation", id=3)[0], machine.cli("show", 3).stdout):
            assert "No redis" in shown and "The proxy strips headers" in shown and "Retry" not in shown

    def test_a_section_that_is_given_replaces_the_earlier(self, repo, brief):
        summarise(repo, "Rate limiting", "Load test", instructions="None", continues=[1])
        assert "redis" not in brief() and "The proxy strips headers" in brief()

    def test_with_no_next_steps_the_open_ones_do(self, repo, store):
        store.done(1, 1)
        assert Store(repo).summarise(discoveries="Buckets leak", continues=[1]).missing == ()
        assert steps_of(repo) == [["1. Migrate the buckets table", "2. Document the quota settings"]]

    def test_but_for_those_that_it_closes(self, repo):
        Store(repo).summarise(accomplished="The header", continues=[1], closes=["1.1", "1.3"])
        assert steps_of(repo) == [["1. Migrate the buckets table"]]

    def test_restoring_a_summary_restores_what_it_overruled(self, repo, store):
        summarise(repo, "Rate limiting", "Load test", instructions="Use redis", continues=[1])
        summarise(repo, "Rate limiting", "Write it up", continues=[2])
        store.delete(2)
        store.restore(2)
        assert store.carried_over(3)["Instructions"] == "Use redis"

    def test_a_title_and_steps_that_were_only_copied_are_erased_with_their_source(self, machine, repo, store):
        for done in ("Rebased", "Rebased again"):
            Store(repo).summarise(accomplished=done, continues=[1])
        store.delete(1, hard=True)
        assert machine.files_holding("limiting") + machine.files_holding("buckets") == []

    def test_erasing_the_earlier_summary_erases_it(self, machine, repo, store):
        summarise(repo, "Rate limiting", "Load test", continues=[1])
        store.delete(1, hard=True)
        assert machine.files_holding("proxy") == [] and steps_of(repo) == [["1. Load test"]]


def test_a_plan_stays_with_its_work_until_that_is_closed(machine, repo, session, brief):
    session.ask("Plan the move")
    session.use("ExitPlanMode", {"plan": PLAN})
    session.edit("jobs.sql")
    session.summarise(goal="The queue", next_steps="Phase 2\nPhase 3", continues=[])
    later = machine.session(repo)
    later.work("Phase 2, please", "both.py")
    id = int(later.summarise(goal="The queue", next_steps="Phase 3", continues=[2]).split()[0][1:])
    assert f"Plan: Move the queue to Postgres … (mem_get_observation {id} has it whole)" in brief()
    assert f"parts of #{id}" in brief() and "3. Drop redis" in call(repo, "mem_get_observation", id=id)[0]
    Store(repo).done(id)
    assert "Postgres" not in brief()


@pytest.mark.parametrize("whose", ["its own session's", "a later session's"])
def test_a_plan_that_a_summary_has_kept_is_erased_with_its_record(machine, repo, session, store, whose):
    session.ask("Plan the move")
    session.use("ExitPlanMode", {"plan": PLAN})
    session.stop()
    author = session if whose == "its own session's" else machine.session(repo)
    author.summarise(continues=[1])
    assert "Drop redis" in store.carried_over(2)["Plan"]
    store.delete(1, hard=True)
    assert machine.files_holding("Drop redis") == []


class TestWithNoWordOnWhatItContinues:
    @pytest.mark.parametrize("goal", ["Fix the CI tests", "Fix the CI tests on Windows"])
    def test_another_sessions_list_stays_however_alike_and_the_reply_names_it(self, machine, repo, goal):
        summarise(repo, "Fix the CI tests", "Pin the runner")
        reply = machine.session(repo).summarise(goal=goal, next_steps="Pin the runner\nQuote the path")
        assert "- #1 Fix the CI tests: 1.1 Pin the runner" in reply and len(listed(repo)) == 2

    def test_it_continues_the_sessions_own_last_summary_if_that_has_steps(self, repo, session):
        session.summarise()
        session.summarise(goal="The cart, finished", next_steps="None")
        assert listed(repo) == []

    @pytest.mark.parametrize(("goal", "carries_over"), [("Add a cart", True), ("Fix the pager", False)])
    def test_or_else_that_summarys_very_goal(self, session, brief, goal, carries_over):
        session.summarise(next_steps="None", instructions="No floats")
        session.summarise(goal=goal, next_steps="One more thing")
        assert ("No floats" in brief()) is carries_over

    def test_the_schema_asks_for_it_all_the_same(self, machine, repo):
        tools = machine.server(repo).request("tools/list")["result"]["tools"]
        assert [tool["inputSchema"]["required"] for tool in tools if "summary" in tool["name"]] == [["continues"]]


class TestSomethingForLater:
    def test_the_model_saves_it_beside_the_sessions_own_work(self, repo, session):
        session.summarise(continues=[])
        session.summarise(goal="Support trio", next_steps="Support trio", continues=[])
        session.summarise(next_steps="Apply the discounts", continues=[1])
        assert listed(repo) == [(3, "Add a cart"), (2, "Support trio")]

    @pytest.mark.parametrize("text", ["Support trio", "Consider trio", "None"])
    def test_the_person_types_it_and_it_does_not_lead(self, machine, repo, rate_limiting, brief, text):
        assert f"2.1 {text}" in machine.cli("todo", text, cwd=repo).stdout
        assert listed(repo) == [(1, "Rate limiting"), (2, text)] and f"2.1 {text}" in brief()

    def test_it_outlasts_the_branch_that_it_was_typed_on(self, machine, repo, store):
        machine.git(repo, "switch", "-qc", "feature")
        store.todo("Support trio")
        for command in ("switch -q main", "branch -D feature"):
            machine.git(repo, *command.split())
        assert machine.session(repo).start().notice.endswith("Next: Support trio")

    def test_it_needs_some_text(self, store):
        with pytest.raises(InvalidInput, match="empty"):
            store.todo(" ")


class TestEachItemIsJudgedAlone:
    def test_none_beside_a_step_hides_nothing(self, repo):
        summarise(repo, "Keys", "- None blocking\n- Rotate the key")
        summarise(repo, "Base", "Ninguna migración se ha ejecutado: ejecutarlas")
        assert steps_of(repo) == [["1. Ninguna migración se ha ejecutado: ejecutarlas"], ["1. Rotate the key"]]

    def test_a_suggestion_opens_nothing_and_the_reply_says_so(self, repo, session):
        assert "Kept as ideas, which open no work: Consider a cache" in session.summarise(next_steps="Consider a cache")
        assert steps_of(repo) == []


class TestTakingASummaryAway:
    @pytest.fixture(autouse=True)
    def chain(self, repo, rate_limiting):
        summarise(repo, "Part two", "Load test", continues=[1])

    @pytest.mark.parametrize("hard", [False, True])
    def test_the_earlier_steps_are_back(self, store, brief, hard):
        store.delete(2, hard=hard)
        assert NUMBERED in brief()

    def test_restoring_undoes_it(self, repo, store):
        store.delete(2)
        store.restore(2)
        assert listed(repo) == [(2, "Part two")]

    @pytest.mark.parametrize("hard", [False, True])
    def test_from_the_middle_it_opens_nothing(self, repo, store, hard):
        summarise(repo, "Part three", "Write it up", continues=[2])
        store.delete(2, hard=hard)
        assert listed(repo) == [(3, "Part three")] and store.done(1).id == 3

    def test_correcting_an_earlier_summary_does_not_overtake_the_later(self, repo, store):
        store.update(1, content="## Goal\nLimits\n## Accomplished\nx\n## Next Steps\nSomething else")
        assert steps_of(repo) == [["1. Load test"]]


def test_a_rewind_gives_back_what_its_summary_continued_and_closed(repo, session, rate_limiting):
    summarise(repo, "Pager", "Fix the offset")
    session.ask("Finish both", parentUuid="point")
    session.summarise(next_steps="None", continues=[1], closes=[2])
    session.stop()
    assert listed(repo) == []
    session.ask("No, wait", parentUuid="point")
    session.stop()
    assert listed(repo) == [(2, "Pager"), (1, "Rate limiting")]


class TestKeepingTheListTrue:
    @pytest.fixture(autouse=True)
    def listed_tests_and_docs(self, session):
        session.work()
        session.summarise(next_steps="Add tests\nWrite the docs", continues=[])
        session.stop(again=True)

    def test_each_prompt_reminds_the_model_unseen_until_nothing_is_left(self, session, store):
        reply = session.prompt("Now the tests")
        assert "#2.1 Add tests; #2.2 Write the docs" in reply.context and not reply.notice
        store.done(2, 1)
        assert "are #2.2 Write the docs." in session.prompt("And the docs").context
        session.summarise(next_steps="None", continues=[2])
        assert session.prompt("Thanks").text == ""

    def test_the_persons_line_says_next_while_nothing_has_followed(self, machine, repo, session):
        session.prompt("Thanks")
        session.stop()
        assert machine.session(repo).start().notice.endswith("\nNext: Add tests")

    @pytest.mark.parametrize("then", ["an edit", "a step called off", "another session's edit"])
    def test_it_calls_no_stale_step_next(self, machine, repo, session, then):
        session.prompt("Forget the tests" if then == "a step called off" else "ok")
        if then != "a step called off":
            worker = session if then == "an edit" else machine.session(repo)
            worker.edit("test_cart.py")
            worker.shell("git add . && git commit -m Tests")
            worker.stop()
        session.stop()
        notice = machine.session(repo).start().notice
        assert "#2 Add a cart" in notice and "Next:" not in notice
