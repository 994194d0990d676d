"""Unfinished work stays in the briefing until it is finished, and no guess loses any of it."""

import json
import os
import time

import pytest

from engram_hooks import InvalidInput, Store
from engram_hooks.transfer.formats import written
from tests.support.machine import SUMMARY, call, note

STEPS = "1. Add the Retry-After header\n2. Migrate the buckets table\n3. Document the quota settings"


def summarise(repo, goal, next_steps="None", accomplished="Some of it", **more):
    return Store(repo).summarise(goal=goal, accomplished=accomplished, next_steps=next_steps, **more)


def steps_of(repo):
    return {step.text: (step.state, step.reason) for thread in Store(repo).next(all=True) for step in thread.steps}


@pytest.fixture
def rate_limiting(repo):
    return summarise(repo, "Rate limiting", STEPS).memory.id


@pytest.fixture
def brief(machine, repo):
    return lambda: machine.briefing(repo)


def test_unfinished_work_leads_past_any_number_of_chores(machine, repo, rate_limiting):
    for number in range(6):
        summarise(repo, f"Chore {number}", accomplished=f"Finished chore {number}")
    reply = machine.session(repo).start()
    assert "Pick up: #1 Rate limiting" in reply.context and f"Next Steps:\n{STEPS}" in reply.context
    assert "Last session: #7 Chore 5 (main, just now): Finished chore 5" in reply.context
    assert "Done lately: #6 Chore 4; #5 Chore 3; #4 Chore 2; 2 more" in reply.context and "None" not in reply.context
    assert reply.notice == "engram-hooks: picking up #1 Rate limiting\nNext: Add the Retry-After header"


def test_all_open_work_is_listed_with_this_branchs_first(machine, repo):
    for branch, goal in [("main", "Exports"), ("pager", "Pager"), ("pager", "Sorting"), ("login", "Login")]:
        machine.git(repo, "checkout", "-qB", branch)
        summarise(repo, goal, f"Finish {goal}")
    machine.git(repo, "checkout", "-q", "main")
    for number in range(20):
        summarise(repo, f"Chore {number}")
    reply = machine.session(repo).start()
    assert "Pick up: #1 Exports" in reply.context and "(3 more open)" in reply.notice
    assert "Also open:\n#4 Login (login, just now): 1. Finish Login\n#3 Sorting" in reply.context
    assert [thread["title"] for thread in machine.json("next", cwd=repo)] == ["Exports", "Login", "Sorting", "Pager"]


def test_what_does_not_fit_is_counted(repo, brief):
    for number in range(30):
        summarise(repo, f"Piece {number}", f"Finish part {number}")
    assert brief().count("Finish part") == 10 and "20 more open threads" in brief()


@pytest.mark.parametrize("by", ["a session", "the person", "a summary"])
def test_a_step_that_seems_done_is_set_aside_and_can_be_brought_back(machine, repo, rate_limiting, brief, by):
    if by == "a session":
        session = machine.session(repo)
        session.ask("Do the header")
        session.bash("git commit -am x", "[main 1a2b3c4] Send a Retry-After header on 429")
        session.stop()
    elif by == "the person":
        machine.git(repo, "commit", "--allow-empty", "-qm", "feat: add Retry-After header")
    else:
        summarise(
            repo, "Headers", accomplished="- Added the Retry-After header\n- Started to migrate the buckets table"
        )
    assert "Next Steps:\n2. Migrate" in brief() and "old: 1 step." in brief()
    assert "probably done in" in steps_of(repo)["Add the Retry-After header"][1]
    machine.cli("done", "1.1", "--undo", cwd=repo)
    assert STEPS in brief()


def test_a_commit_from_before_the_summary_closes_nothing(machine, repo, brief):
    summarise(repo, "Other", "Something else")
    machine.git(repo, "commit", "--allow-empty", "-qm", "Add the Retry-After header stub")
    summarise(repo, "Rate limiting", STEPS)
    assert STEPS in brief()


@pytest.mark.parametrize("direction", ["into main", "from main"])
def test_merging_its_branch_sets_a_thread_aside(machine, repo, brief, direction):
    summarise(repo, "On main", "Paint the walrus")
    machine.git(repo, "checkout", "-qb", "limits")
    machine.commit(repo, "limits.py", "x")
    summarise(repo, "Rate limiting", STEPS)
    machine.git(repo, "checkout", "-q", "main")
    machine.commit(repo, "other.py", "x")
    if direction == "from main":
        machine.git(repo, "checkout", "-q", "limits")
    machine.git(repo, "merge", "-q", "--no-edit", "limits" if direction == "into main" else "main")
    assert ("Retry-After" in brief()) is (direction == "from main") and "Paint the walrus" in brief()


@pytest.mark.parametrize("continues", [[1], 1, "#1", ["#1"], "[1]"])
def test_a_summary_that_continues_a_thread_takes_it_over(machine, repo, rate_limiting, brief, continues):
    session = machine.session(repo)
    session.start()
    assert "continues=[1]" in session.work("Go on with the limits").context
    reply = session.summarise(
        goal="Rate limiting, part two",
        accomplished="Added the Retry-After header",
        next_steps="- Finish migrating the buckets table\n- Load test it",
        continues=continues,
    )
    assert "finishes them: #3.3 Document the quota settings" in reply and "Closed as done: #3.1 Add the" in reply
    assert "Next Steps:\n2. Finish migrating the buckets table\n4. Load test it\n" in brief()
    assert "Also open" not in brief()
    assert steps_of(repo)["Add the Retry-After header"] == ("done", "reported done in #3")
    assert Store(repo).done(1, 4).id == 3


def test_a_restated_step_appears_once_without_continues(repo, rate_limiting, brief):
    summarise(repo, "More rate limiting", "Migrate the buckets table to v2\nMigrate the users table")
    assert brief().count("buckets") == 1 and "1. Add the Retry-After header 3. Document" in brief()
    with pytest.raises(InvalidInput, match=r"#1.2 is now #2.1"):
        Store(repo).done(1, 2)
    summarise(repo, "Rate limiting again", "Send the Retry-After header\nDocument the quota settings")
    assert [thread.id for thread in Store(repo).next(all=True)] == [3, 2] and Store(repo).done(1).id == 3


def test_a_generic_step_takes_nothing_over(repo):
    for goal in ("Pager", "Login"):
        summarise(repo, goal, "Run the tests\nAdd tests for " + goal)
    assert [len(thread.steps) for thread in Store(repo).next()] == [2, 2]


def test_continuing_two_threads_makes_one(repo, rate_limiting):
    summarise(repo, "Quotas", "Bill the overage")
    summarise(repo, "Both", "Bill the overage\nMigrate the buckets table", continues=[1, 2])
    [thread] = Store(repo).next()
    assert [(step.number, step.text[:4]) for step in thread.steps] == [(2, "Migr"), (4, "Bill")]
    assert Store(repo).done(2).id == thread.id == 3


def test_a_mistake_in_continues_is_told_and_the_summary_is_saved(machine, repo, rate_limiting):
    theirs = summarise(machine.repository("blog"), "Theirs", "Theirs").memory.id
    noted = Store(repo).save("T", note()).memory.id
    reply, failed = call(repo, "mem_session_summary", **SUMMARY, continues=[99, theirs, noted, "1.7", {}, 10**30])
    assert not failed and reply.startswith("#4 saved")
    for problem in ("no memory #99", "another project, blog", "#3 is not part of", "no step 7", "named by its #id"):
        assert problem in reply
    assert len(Store(repo).next()) == 2


def test_closing_and_undoing_change_no_text_or_date(machine, repo, rate_limiting, brief):
    before, rows = brief(), machine.sql("SELECT * FROM memories")
    assert "Still open: 1. Add" in call(repo, "mem_done", id="#1.2")[0] and "buckets" not in brief()
    assert "is closed" in call(repo, "mem_done", id=1)[0] and "Retry-After" not in brief()
    assert Store(repo).next(all=True) == []
    machine.cli("done", "1", "--undo", cwd=repo)
    assert machine.json("done", "#1.2", "--undo", cwd=repo)["state"] == "open"
    assert brief() == before and machine.sql("SELECT * FROM memories") == rows
    assert "Its open steps are 1, 2, 3" in machine.cli("done", "1.9", cwd=repo, status=1).stderr


def test_a_closed_step_is_not_brought_back_by_a_copy(session, repo):
    id = int(session.summarise(next_steps=STEPS).split()[0][1:])
    Store(repo).done(id, 1)
    session.summarise(next_steps=STEPS)
    assert [step.number for step in Store(repo).next()[0].steps] == [2, 3]


def test_the_persons_own_none_closes_a_thread_and_nothing_else(machine, repo, session, brief):
    session.summarise()
    summarise(repo, "Later work", "Paint the walrus")
    rows = machine.sql("SELECT * FROM memories"), machine.sql("SELECT active_at FROM sessions")
    assert (
        "Closed #1 Add a cart"
        in machine.cli("summary", "--session", session.id, "--next-steps", "None", cwd=repo).stdout
    )
    assert rows == (machine.sql("SELECT * FROM memories"), machine.sql("SELECT active_at FROM sessions"))
    assert "Pick up: #2" in brief() and "totals" not in brief()


def test_a_deleted_or_forgotten_handoff_takes_its_thread(machine, repo, session, store, brief):
    session.work()
    session.summarise(instructions="Feed the walrus daily")
    store.delete(2)
    assert store.next(all=True) == [] and "cart" not in brief()
    store.restore(2)
    assert "Pick up: #2" in brief()
    store.delete(2, hard=True)
    assert store.next(all=True) == [] and machine.files_holding("totals") == machine.files_holding("walrus") == []


def test_compacting_gives_each_pending_step_once(session):
    session.ask("Build the cart")
    session.summarise(next_steps="Wire the discount codes")
    session.use("TaskCreate", {"subject": "Wire discount codes"}, "Task #1 created")
    session.use("TaskCreate", {"subject": "Print the receipt"}, "Task #2 created")
    compacted = (
        "7. Pending Tasks:\n - Wire the discount codes\n - Print the receipt\n9. Optional Next Step:\n Wire codes"
    )
    session.compact(compacted)
    briefing = session.call("mem_context")
    assert "This session: #2" in briefing and (briefing.count("Wire"), briefing.count("receipt")) == (1, 1)


def test_a_rewind_gives_a_continued_thread_back(machine, repo, rate_limiting, brief):
    session = machine.session(repo)
    session.ask("Move to MongoDB", parentUuid="point")
    session.summarise(accomplished="Added the Retry-After header", next_steps="Drop postgres", continues=[1])
    session.ask("What time is it?", parentUuid="point")
    session.stop()
    assert "Pick up: #1 Rate limiting" in brief() and STEPS in brief() and "postgres" not in brief()


class TestRecords:
    def test_uncommitted_work_is_open_until_it_is_committed(self, machine, repo, session, brief):
        session.work()
        summarise(repo, "A chore")
        assert "Pick up: #1 Add a cart" in brief()
        machine.commit(repo, "other.py", "x")
        assert "Uncommitted: cart.py" in brief()
        machine.git(repo, "add", "cart.py")
        machine.git(repo, "commit", "-qm", "Cart")
        assert Store(repo).next() == [] and "Done lately: #1 Add a cart" in brief()

    def test_a_failing_check_stays_open_until_a_later_session_passes_it(self, machine, repo, session):
        session.ask("Fix the keys")
        session.bash("pytest", "1 failed in 1s", failed=True)
        session.stop()
        assert [thread.reason for thread in Store(repo).next()] == ["a failing check"]
        later = machine.session(repo)
        later.ask("Try again")
        later.edit()
        later.shell("git add . && git commit -qm Keys")
        later.bash("pytest", "9 passed in 1s")
        later.stop()
        assert Store(repo).next(all=True) == []

    def test_a_later_session_that_edits_its_files_takes_it_over(self, machine, repo, session):
        session.work()
        machine.session(repo).work("continue")
        assert [(thread.id, thread.title) for thread in Store(repo).next()] == [(2, "Add a cart")]

    def test_talk_after_a_finished_summary_opens_nothing(self, repo, session):
        session.ask("Fix the keys")
        session.bash("pytest", "1 failed in 1s", failed=True)
        session.summarise(next_steps="None.")
        session.ask("thanks")
        assert Store(repo).next() == []

    def test_an_interrupted_question_does_not_lead_real_work(self, machine, repo, rate_limiting, brief):
        chat = machine.session(repo)
        chat.start()
        chat.ask("Where is the pager?")
        chat.use("Grep", {"pattern": "pager"})
        assert "Pick up: #1" in brief() and "#2 Where is the pager? (main, just now): interrupted" in brief()


class TestRunningElsewhere:
    @pytest.fixture
    def first(self, machine, repo, rate_limiting):
        first = machine.session(repo, CLAUDE_PID=str(os.getpid()))
        first.work("Pager hotfix")
        return first

    def test_it_is_named_and_not_offered(self, first, brief):
        assert "Pick up: #1" in brief() and "#2 Pager hotfix (main, just now, running in another terminal)" in brief()

    def test_not_once_it_has_ended_or_in_its_own_process(self, machine, repo, first, brief):
        assert "Pick up: #2" in machine.session(repo, **first.environment).start("clear").context
        first.end()
        assert "Pick up: #2" in brief()

    def test_not_when_the_pid_now_belongs_to_another_process(self, machine, first, brief):
        machine.sql("UPDATE sessions SET process = ? WHERE process != ''", f"{os.getpid()}:1")
        assert "Pick up: #2" in brief()


def test_imported_summaries_become_threads_and_old_ones_are_only_counted(machine, repo, brief):
    document = {"format": "engram-hooks", "version": 1, "sessions": [], "memories": []}
    document["projects"] = [{"uid": "p", "name": "shop", "aliases": [f"path:{repo}"]}]
    for days in (200, 90, 3):
        at = written(time.time() - days * 86400)
        document["sessions"].append({"id": f"s{days}", "project": "p", "started_at": at, "active_at": at, "weight": 2})
        content = (
            f"## Goal\nWork {days}\n## Instructions\nObey rule {days}\n## Accomplished\nx\n## Next Steps\nStep {days}"
        )
        memory = {"uid": f"m{days}", "project": "p", "session": f"s{days}", "type": "summary", "scope": "project"}
        document["memories"].append(memory | {"title": "", "content": content, "created_at": at, "updated_at": at})
    (path := machine.root / "old.json").write_text(json.dumps(document))
    machine.cli("import", path)
    assert "1. Step 3" in brief() and "Obey rule 3 (3 days ago" in brief()
    assert "2 threads" in brief() and "90" not in brief()
    assert "set aside: untouched for 30 days" in machine.cli("next", "--all", cwd=repo).stdout
    Store(repo).done(1, undo=True)
    assert "Step 200" in brief()


def test_export_and_import_keep_what_is_closed(machine, repo, rate_limiting, store):
    summarise(repo, "Pager", "Fix the offset")
    summarise(repo, "Limits again", "Migrate the buckets table\nLoad test it", continues=[1], instructions="No regex")
    other = Store(repo, home=machine.root / "other")

    def carry_over():
        machine.cli("export", "--all", path := machine.root / "all.json")
        machine.cli("import", path, env={"ENGRAM_HOOKS_HOME": str(machine.root / "other")})

    store.done(2)
    carry_over()
    assert other.next(all=True) == store.next(all=True) and other.context() == store.context()
    store.done(1, 2)
    carry_over()
    assert [step.text for thread in other.next() for step in thread.steps] == ["Load test it"]


def test_a_decision_that_reverses_another_names_it(repo, brief):
    call(repo, "mem_save", title="Store sessions in Redis", content=note("Sessions live in Redis"), type="decision")
    call(repo, "mem_save", title="Prices are cents", content=note(), type="decision")
    reply, _ = call(
        repo, "mem_save", title="Keep sessions in Postgres instead", content=note("Redis is gone"), type="decision"
    )
    assert "It resembles #1" in reply and "mem_delete with id 1" in reply
    assert "Store sessions in Redis (#3 is newer, on the same subject)" in brief() and brief().count("is newer") == 1


def test_a_chore_later_in_the_session_leaves_its_work_open(session, brief):
    session.summarise(goal="CSV export", next_steps="Escape the formulas")
    session.summarise(goal="Fix the README typo", accomplished="Fixed it", next_steps="None")
    assert "Pick up: #1 CSV export" in brief() and "1. Escape the formulas\nGoal: Fix the README typo" in brief()
    assert "Set aside" in session.summarise(goal="CSV export", next_steps="Stream the rows")


def test_commonplace_steps_stay_with_their_own_work(repo):
    for goal in ("Orders export", "Login with Google"):
        summarise(repo, goal, "Add error handling\nRun the database migration on staging")
    assert [len(thread.steps) for thread in Store(repo).next()] == [2, 2]


def test_a_like_goal_is_pointed_out_and_finishing_it_sets_the_rest_aside(repo, rate_limiting):
    assert summarise(repo, "Continue API rate limiting", "Load test it").similar.id == rate_limiting
    summarise(repo, "Finish API rate limiting")
    assert Store(repo).next() == [] and {state for state, _ in steps_of(repo).values()} == {"set aside"}


def test_a_squashed_branch_keeps_only_what_follows_the_merge(machine, repo):
    machine.git(repo, "checkout", "-qb", "limits")
    summarise(repo, "Rate limiting", "Open a PR\nAfter the merge, run the backfill")
    machine.git(repo, "checkout", "-q", "main")
    machine.git(repo, "branch", "-D", "limits")
    assert [step.number for step in Store(repo).next()[0].steps] == [2]


def test_stashed_work_stays_open_and_discarded_work_is_not_done(machine, repo, session, store):
    session.work(name="README.md")
    machine.git(repo, "stash")
    assert [thread.reason for thread in store.next()] == ["stashed changes"]
    machine.git(repo, "stash", "pop")
    assert [thread.reason for thread in store.next()] == ["uncommitted changes"]
    machine.git(repo, "checkout", ".")
    assert [thread.state for thread in store.next(all=True)] == ["set aside"]


def test_a_chore_in_the_same_file_does_not_swallow_interrupted_work(machine, repo, session, brief):
    session.ask("Rename db to db_url")
    session.edit()
    session.bash("pytest", "1 failed in 1s", failed=True)
    session.stop()
    chore = machine.session(repo)
    chore.work("Fix a typo")
    chore.summarise(goal="Typo", next_steps="None")
    assert "Rename db to db_url" in brief().split("\n\n")[1] and "FAILED, but the repository has changed" in brief()


def test_work_that_another_terminal_has_picked_up_is_not_offered(machine, repo, rate_limiting, brief):
    first = machine.session(repo, CLAUDE_PID=str(os.getpid()))
    first.start()
    first.work("continue with the rate limiting")
    assert "Pick up" not in brief() and "#1 Rate limiting (main, just now, running in another terminal)" in brief()


def test_a_session_that_an_api_error_stopped_is_picked_up_though_its_terminal_is_open(machine, repo, brief):
    first = machine.session(repo, CLAUDE_PID=str(os.getpid()))
    first.start()
    first.work()
    assert "Pick up" not in brief()
    first.ask("Now the totals")
    first.say("You have reached your limit", isApiErrorMessage=True)
    assert "Pick up" in brief() and "You have reached your limit" in brief()


def test_an_open_session_is_told_once_that_another_has_continued_its_work_and_of_nothing_else(machine, repo, session):
    session.summarise()
    other = machine.session(repo)
    other.summarise(goal="Fix the pager", next_steps="Deploy the pager")
    assert session.prompt("Go on").context == ""
    other.summarise(accomplished="Added the totals", next_steps="Apply discount codes", continues=[1])
    assert "Apply discount codes" in session.prompt("Go on then").context
    assert session.prompt("And now?").context == ""


def test_an_older_export_does_not_close_a_reopened_thread(machine, repo, rate_limiting, store):
    store.done(1)
    machine.cli("export", "--all", path := machine.root / "all.json")
    store.done(1, undo=True)
    machine.cli("import", path)
    assert len(store.next()) == 1


def test_finishing_one_step_leaves_the_others_open(repo, rate_limiting, brief):
    summarise(repo, "Rate limiting: the Retry-After header", accomplished="Added the Retry-After header")
    assert "Next Steps:\n2. Migrate the buckets table\n3. Document" in brief()


def test_reading_about_a_step_does_not_close_it(repo, rate_limiting):
    summarise(repo, "Rate limiting", "Ship", "Read the spec for the Retry-After header", continues=rate_limiting)
    assert steps_of(repo)["Add the Retry-After header"][0] == "set aside"


def test_a_chore_does_not_reopen_what_the_person_closed(session, store):
    session.summarise(goal="Rate limiting", next_steps=STEPS)
    store.done(store.next()[0].id)
    session.summarise(goal="Fix README typo", accomplished="Fixed", next_steps="None")
    assert store.next(all=True) == []


def test_a_finished_step_can_be_asked_for_again(repo, store):
    id = summarise(repo, "Rate limiting", "- Run the load test\n- Ship").memory.id
    store.done(id, 1)
    summarise(repo, "Rate limiting", "- Run the load test again\n- Ship", continues=id)
    assert steps_of(repo)["Run the load test again"][0] == "open"


@pytest.fixture
def out_of_quota(machine, repo):
    session = machine.session(repo, CLAUDE_PID=str(os.getpid()))
    session.start()
    session.work()
    return session


def test_an_error_in_the_reply_to_our_request_frees_the_work_and_leaves_the_turn_whole(out_of_quota, brief):
    out_of_quota.hold()
    out_of_quota.say("You have reached your limit", isApiErrorMessage=True)
    assert "Pick up" in brief() and "Stopped" not in brief() and "your limit" not in brief()
    out_of_quota.ask("Go on")
    assert "Pick up" not in brief()


@pytest.mark.parametrize(("asked", "is_told"), [("continue", True), ("Fix the pager's off-by-one", False)])
def test_on_a_return_only_work_that_carried_on_is_told_even_with_no_summary(
    machine, repo, out_of_quota, asked, is_told
):
    out_of_quota.say("You have reached your limit", isApiErrorMessage=True)
    other = machine.session(repo)
    assert "Pick up" in other.start().context
    other.ask(asked)
    other.edit("other.py")
    assert ("Uncommitted: other.py" in out_of_quota.prompt("Go on").context) == is_told


def test_on_a_return_the_sessions_own_thread_leads_and_not_the_newest(machine, repo, session):
    session.summarise()
    machine.session(repo).summarise(next_steps="Apply discount codes", continues=[1])
    machine.session(repo).summarise(goal="Fix the pager", next_steps="Deploy the pager")
    assert "Pick up: #2 Add a cart" in session.prompt("Go on").context


def test_the_line_of_a_thread_names_the_later_request_that_was_interrupted(machine, repo, session, brief):
    session.summarise()
    session.ask("Now move the sessions to Redis")
    session.edit("store.py")
    brief()
    machine.session(repo).summarise(goal="Fix the pager", next_steps="Deploy the pager")
    assert '1. Add the totals; interrupted in "Now move the sessions to Redis"' in brief()
