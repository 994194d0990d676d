"""The model's list is the thread's list, and a guess about which thread can be undone."""

import pytest

from engram_hooks import Store
from tests.support.machine import SUMMARY, call, note
from tests.work.conftest import STEPS, steps_of, summarise


@pytest.mark.parametrize("continues", [[1], 1, "#1", ["#1"], "[1]"])
def test_a_summary_that_continues_a_thread_replaces_its_list(machine, repo, rate_limiting, brief, continues):
    session = machine.session(repo)
    session.start()
    assert "continues=[1]" in session.work("Go on with the limits").context
    steps = "- Load test it\n- Finish the table's migration\n- Document the quota settings"
    reply = session.summarise(goal="Part two", next_steps=steps, continues=continues)
    assert "#1.1 Add the Retry-After header; #1.2 Migrate the buckets table." in reply and "Taken to" not in reply
    assert "Next Steps:\n1. Load test it\n2. Finish the table's migration\n3. Document the quota settings\n" in brief()
    assert "Also open" not in brief() and "Retry" not in machine.cli("next", "--all", cwd=repo).stdout
    assert machine.session(repo).start().notice == "engram-hooks: unfinished: #3 Part two\nNext: Load test it"


@pytest.mark.parametrize("steps", ["Consider pinning ruff", "None required. Optionally pin ruff", "Opcional: ruff"])
def test_a_suggestion_opens_nothing(repo, brief, steps):
    id = summarise(repo, "Bump ruff", steps, ideas="Cache the lint job").memory.id
    assert Store(repo).next(all=True) == [] and "Unfinished" not in brief() and "lint job" not in brief()
    assert "## Ideas\nCache the lint job" in Store(repo).get(id).content


def test_the_reply_names_what_was_not_taken_for_a_step(session):
    reply = session.summarise(next_steps="1. Consider the refunds, which crash\n2. Ship")
    assert "open no work: Consider the refunds, which crash" in reply
    assert "ideas" not in session.summarise(next_steps="None.")


def test_continuing_two_threads_makes_one(repo, rate_limiting):
    summarise(repo, "Quotas", "Bill the overage")
    summarise(repo, "Both", "Bill the overage\nLoad test it", continues=[1, 2])
    assert steps_of(repo) == [["1. Bill the overage", "2. Load test it"]]
    assert Store(repo).done(2).id == 3


def test_none_finishes_the_thread_that_it_continues(repo, rate_limiting):
    assert len(summarise(repo, "Rate limiting", continues=1).set_aside) == 3 and steps_of(repo) == []


def test_a_summary_without_next_steps_leaves_the_list_alone(repo, rate_limiting):
    later = Store(repo)
    later.summarise(goal="Throttling", continues=1)
    assert steps_of(repo) == [STEPS.split("\n")]
    later.summarise(goal="Throttling", accomplished="Most", next_steps="Ship it")
    assert steps_of(repo) == [["1. Ship it"]]


def test_a_mistake_in_continues_is_told_and_the_summary_is_saved(machine, repo, rate_limiting):
    theirs = summarise(machine.repository("blog"), "Theirs", "Theirs").memory.id
    noted = Store(repo).save("T", note()).memory.id
    reply, failed = call(repo, "mem_session_summary", **SUMMARY, continues=[99, theirs, noted, "1.7", {}, 10**30])
    assert not failed and reply.startswith("#4 saved")
    for problem in ("no memory #99", "another project, blog", "#3 is not part of", "no step 7", "named by its #id"):
        assert problem in reply
    assert len(Store(repo).next()) == 2


class TestAGuess:
    @pytest.mark.parametrize(
        ("goal", "steps"),
        [("Continue API rate limiting", "Load test it"), ("Throttling", "Migrate buckets\nDocument quota settings")],
    )
    def test_a_shared_goal_or_restated_steps_join_and_an_empty_continues_undoes_it(
        self, repo, rate_limiting, session, goal, steps
    ):
        reply = session.summarise(goal=goal, next_steps=steps)
        assert "Taken to continue #1" in reply and "continues=[]" in reply and len(steps_of(repo)) == 1
        session.summarise(goal=goal, next_steps=steps)
        assert "Taken to" not in session.summarise(goal=goal, next_steps=steps, continues=[])
        assert steps_of(repo)[1] == STEPS.split("\n")
        session.summarise(goal=goal, next_steps=steps)
        assert len(steps_of(repo)) == 2

    def test_naming_another_thread_corrects_it(self, repo, rate_limiting, session):
        summarise(repo, "Quotas", "Bill the overage")
        session.summarise(goal="API rate limiting", next_steps="Ship")
        session.summarise(goal="API rate limiting", next_steps="Ship", continues=[2])
        assert steps_of(repo) == [["1. Ship"], STEPS.split("\n")]

    def test_with_no_steps_the_likely_thread_is_only_named(self, repo, rate_limiting, session):
        assert "mem_done with ids=[1]" in session.summarise(goal="Finish API rate limiting", next_steps="None")
        assert steps_of(repo) == [STEPS.split("\n")]

    @pytest.mark.parametrize(
        "steps", ["Add error handling\nOpen a PR", "Stream the {} rows\nAdd a download button\nPage the {} query"]
    )
    def test_sibling_work_stays_apart(self, repo, steps):
        for name in ("orders", "users"):
            summarise(repo, f"Export the {name}", steps.format(name, name))
        assert len(steps_of(repo)) == 2

    @pytest.mark.parametrize("goal", ["Document the rate limiting", "Test the rate limiting"])
    def test_documenting_or_testing_it_does_not_replace_a_features_steps(self, repo, rate_limiting, goal):
        summarise(repo, goal, "Cover the burst case")
        assert steps_of(repo) == [["1. Cover the burst case"], STEPS.split("\n")]


class TestASessionsLaterSummary:
    def test_none_closes_its_own_work(self, repo, session):
        session.summarise(goal="CSV export", next_steps="Escape the formulas")
        session.summarise(goal="Spreadsheets", accomplished="Escaped formulas", next_steps="None")
        assert steps_of(repo) == []

    def test_a_chore_leaves_the_features_steps(self, session, brief):
        session.summarise(goal="CSV export", next_steps="Escape the formulas")
        session.summarise(goal="Fix the README typo", accomplished="Fixed it", next_steps="None")
        assert "Unfinished: #1 CSV export" in brief() and "1. Escape the formulas\nGoal: Fix the README typo" in brief()
        assert "replace these" in session.summarise(goal="CSV export", next_steps="Stream the rows")

    def test_two_unfinished_pieces_share_its_id(self, repo, session):
        session.summarise(goal="CSV export", next_steps="Escape the formulas")
        session.summarise(goal="Dark mode", next_steps="Swap the logo")
        assert steps_of(repo) == [["1. Escape the formulas", "2. Swap the logo"]]
        summarise(repo, "CSV export", continues=1)
        assert steps_of(repo) == [["2. Swap the logo"]]
        Store(repo).done(2, undo=True)
        assert [step.state for step in Store(repo).done(1, 2).steps] == ["open", "done"]

    def test_a_shared_file_joins_them_unless_it_says_otherwise(self, repo, session):
        session.summarise(goal="Search", next_steps="Rank the hits", relevant_files="README.md")
        session.summarise(goal="CI badge", next_steps="None", relevant_files="README.md", continues=[])
        assert steps_of(repo) == [["1. Rank the hits"]]

    def test_a_chore_does_not_reopen_what_the_person_closed(self, session, store):
        session.summarise(goal="Rate limiting", next_steps=STEPS)
        store.done(1)
        session.summarise(goal="Fix README typo", accomplished="Fixed", next_steps="None")
        assert store.next(all=True) == []


class TestTakingAHandoffAway:
    @pytest.fixture(autouse=True)
    def three_summaries(self, repo, rate_limiting):
        summarise(repo, "Part two", "Load test it", continues=1)
        summarise(repo, "Part three", "Ship it", continues=1)

    @pytest.mark.parametrize("hard", [False, True])
    def test_the_earlier_steps_are_back(self, machine, repo, store, hard):
        store.delete(2, hard=hard)
        assert steps_of(repo) == [["1. Ship it"]]
        store.delete(3, hard=hard)
        assert steps_of(repo) == [STEPS.split("\n")] and store.next()[0].id == 1
        assert not hard or machine.files_holding("Ship it") == []

    def test_restoring_undoes_it(self, repo, store):
        store.delete(3)
        store.restore(3)
        assert steps_of(repo) == [["1. Ship it"]]

    def test_editing_an_earlier_summary_does_not_overtake_the_later(self, repo, store):
        for id in (2, 3):
            store.update(id, content=f"## Goal\nPart {id}\n## Accomplished\nx\n## Next Steps\nCorrected in {id}")
        store.update(2, title="Part two again")
        assert steps_of(repo) == [["1. Corrected in 3"]]


def test_a_rewind_gives_back_what_its_summary_continued_and_closed(machine, repo, rate_limiting, brief):
    summarise(repo, "Pager", "Fix the offset")
    summarise(repo, "Dark mode", "Swap the logo")
    session = machine.session(repo)
    session.ask("Move to MongoDB", parentUuid="point")
    session.summarise(next_steps="Drop postgres", continues=[1], closes=[2])
    session.call("mem_done", ids=[3])
    session.ask("What time is it?", parentUuid="point")
    session.stop()
    assert steps_of(repo) == [["1. Swap the logo"], ["1. Fix the offset"], STEPS.split("\n")]
