"""Work that passes back and forth between two open sessions is told of as it stands."""

import os

import pytest

from engram_hooks import Store, gate


@pytest.fixture
def first(machine, repo):
    """It has run out of quota with a check failing, and its terminal is still open."""
    first = machine.session(repo, CLAUDE_PID=str(os.getpid()))
    first.start()
    first.ask("Add a cart")
    first.edit("cart.py")
    first.bash("pytest", "1 failed in 1s", failed=True)
    first.say("You have reached your limit", isApiErrorMessage=True)
    return first


@pytest.fixture
def second(machine, repo, first):
    second = machine.session(repo)
    second.start()
    second.ask("carry on")
    second.edit("vat.py")
    return second


def finish_the_vat(second):
    second.bash("pytest", "4 passed in 1s")
    second.shell("git add . && git commit -qm Cart")
    second.summarise(next_steps="Apply discount codes", continues=[1])


def test_what_the_other_session_passed_and_committed_is_not_shown_as_failing_or_uncommitted(
    machine, repo, first, second
):
    finish_the_vat(second)
    first.prompt("Where are we?")
    first.summarise(next_steps="Apply discount codes")
    first.end()
    briefing = machine.briefing(repo)
    assert "Check: pytest passed (4 passed in 1s), no edits since" in briefing
    assert "FAILED" not in briefing and "Uncommitted" not in briefing


def test_new_work_after_a_return_is_counted_from_the_other_sessions_check(machine, repo, first, second):
    finish_the_vat(second)
    first.prompt("Now the discounts")
    first.edit("discount.py")
    first.stop()
    first.end()
    briefing = machine.briefing(repo)
    assert "Check: pytest passed (4 passed in 1s), 1 edit since" in briefing
    assert "Uncommitted: discount.py\n" in briefing and briefing.count("Check:") == 1
    assert "Next Steps, from before the work above, which may have done some:\n1. Apply discount codes" in briefing


def test_the_other_sessions_edits_count_against_a_check_that_it_did_not_run(machine, repo, first, second):
    first.prompt("Go on")
    first.edit("discount.py")
    first.end()
    briefing = machine.briefing(repo)
    assert "Check: pytest FAILED, 2 edits since" in briefing
    assert "Uncommitted: discount.py, vat.py, cart.py\n" in briefing


def test_a_return_owes_no_summary_for_what_the_other_session_has_summarised(first, second):
    finish_the_vat(second)
    first.prompt("Where are we?")
    assert first.stop().context == ""
    first.prompt("Now the discounts")
    first.edit("discount.py")
    assert "please save a handoff" in first.stop().context


def test_a_return_still_owes_a_summary_if_nobody_has_saved_one(first, second):
    first.prompt("Where are we?")
    assert "please save a handoff" in first.stop().context


def test_a_bare_continue_joins_the_thread_whatever_files_it_edits(machine, repo, first, second):
    first.prompt("Is the quota back?")
    first.say("You have reached your limit", isApiErrorMessage=True)
    briefing = machine.briefing(repo)
    assert "Unfinished: #2 Add a cart" in briefing and "Uncommitted: vat.py, cart.py" in briefing
    assert len(Store(repo).next()) == 1


def test_a_request_for_other_work_does_not_join_the_thread(machine, repo, first):
    other = machine.session(repo)
    other.start()
    other.work("Fix the pager", "pager.py")
    assert len(Store(repo).next()) == 2 and "Uncommitted: pager.py\n" in machine.briefing(repo)


def test_a_session_whose_thread_was_taken_over_is_not_listed_as_open_work(machine, repo, first, second):
    finish_the_vat(second)
    first.prompt("Thanks")
    first.stop()
    listed = machine.briefing(repo).partition("Open work:\n")[2].partition("\n\n")[0]
    assert listed == "#3 Add a cart (main, just now, running in another terminal): 1. Apply discount codes"


@pytest.mark.parametrize("is_the_first_commit", [False, True])
def test_a_commit_by_the_person_between_two_turns_is_noticed(machine, repo, is_the_first_commit):
    if is_the_first_commit:
        machine.git(repo, "switch", "-q", "--orphan", "new")
    session = machine.session(repo)
    session.start()
    session.ask("Add a cart")
    session.edit("cart.py")
    session.edit("vat.py")
    session.bash("pytest", "1 failed in 1s", failed=True)
    session.stop()
    machine.git(repo, "add", "cart.py")
    machine.git(repo, "commit", "-qm", "Cart")
    session.ask("What is left?")
    session.stop()
    briefing = machine.briefing(repo)
    assert "Uncommitted: vat.py\nChanged: cart.py\n" in briefing
    assert "Check: pytest FAILED, but the repository has changed since" in briefing


def test_a_check_survives_an_export_with_its_mark_of_a_later_commit(machine, repo, session):
    session.ask("Add a cart")
    session.bash("pytest", "1 failed in 1s", failed=True)
    session.stop()
    machine.git(repo, "commit", "-qm", "Fix", "--allow-empty")
    session.ask("What is left?")
    session.stop()
    machine.cli("export", "--all", path := machine.root / "all.json")
    machine.environment["ENGRAM_HOOKS_HOME"] = str(machine.root / "another store")
    machine.cli("import", path)
    assert "Check: pytest FAILED, but the repository has changed since" in machine.briefing(repo)


def test_edits_that_a_summary_has_covered_still_count_against_the_other_sessions_check(machine, repo, first, second):
    finish_the_vat(second)
    first.prompt("Now the discounts")
    first.edit("discount.py")
    first.summarise(next_steps="Test the discounts")
    first.ask("What is left?")
    first.stop()
    first.end()
    assert "Check: pytest passed (4 passed in 1s), but the repository has changed since" in machine.briefing(repo)


def test_a_commit_after_the_other_sessions_check_counts_against_it(machine, repo, first, second):
    finish_the_vat(second)
    machine.commit(repo, "pricing.py", "rate = 21")
    first.prompt("Where are we?")
    first.summarise(next_steps="Apply discount codes")
    first.end()
    assert "Check: pytest passed (4 passed in 1s), but the repository has changed since" in machine.briefing(repo)


@pytest.mark.parametrize("requests", [["/init"], ["/init", "ok"]])
def test_a_slash_command_does_not_join_the_thread(machine, repo, first, requests):
    other = machine.session(repo)
    other.start()
    for request in requests:
        other.work(request, "CLAUDE.md")
    assert len(Store(repo).next()) == 2


def test_a_deleted_file_that_the_other_session_restored_is_not_listed(machine, repo):
    machine.commit(repo, "old.py", "pass")
    first = machine.session(repo)
    first.start()
    first.ask("Add a cart")
    first.edit("cart.py")
    first.shell("rm old.py")
    first.end()
    second = machine.session(repo)
    second.start()
    second.ask("continue")
    machine.git(repo, "checkout", "old.py")
    second.edit("vat.py")
    second.end()
    assert "Uncommitted: vat.py, cart.py\n" in machine.briefing(repo)


def test_without_an_answer_from_git_files_from_before_a_commit_are_not_listed(machine, repo, first, second):
    second.shell("git add . && git commit -qm Cart")
    second.edit("discount.py")
    second.end()
    assert "Uncommitted: discount.py\n" in machine.briefing(repo)
    briefing = machine.session(repo, PATH=str(machine.root)).start().context
    assert "Possibly uncommitted (git did not answer): discount.py\n" in briefing


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize(
    ("does_the_person_commit", "since"), [(True, "but the repository has changed since"), (False, "no edits since")]
)
def test_the_sessions_own_commit_does_not_hide_the_persons(
    machine, repo, session, does_the_person_commit, since, is_killed
):
    session.ask("Add a cart")
    session.edit("cart.py")
    session.bash("pytest", "4 passed in 1s")
    session.stop()
    if does_the_person_commit:
        machine.git(repo, "commit", "-qm", "Fix", "--allow-empty")
    session.ask("Commit it")
    session.shell("git add . && git commit -m Cart")
    if not is_killed:
        session.stop()
    assert f"Check: pytest passed (4 passed in 1s), {since}" in machine.briefing(repo)


def test_a_check_after_the_persons_commit_is_current_though_another_session_read_it_first(machine, repo, session):
    session.work()
    machine.git(repo, "commit", "-qm", "Fix", "--allow-empty")
    session.ask("Run the tests")
    session.bash("pytest", "4 passed in 1s")
    machine.session(repo).start()
    session.say("They pass.")
    session.stop()
    assert "Check: pytest passed (4 passed in 1s), no edits since" in machine.briefing(repo)


def test_a_bare_continue_keeps_the_failure_and_the_thread_that_it_has_not_dealt_with(machine, repo, first, second):
    second.end()
    assert "Check: pytest FAILED, 1 edit since" in machine.briefing(repo)
    machine.git(repo, "add", "vat.py")
    machine.git(repo, "commit", "-qm", "VAT")
    assert "Unfinished: #2 Add a cart" in machine.briefing(repo)
    assert [(thread.reason, thread.files) for thread in Store(repo).next()] == [("interrupted", ["cart.py"])]


def test_a_thread_stays_open_until_every_sessions_files_are_committed(machine, repo, first, second):
    second.bash("pytest", "4 passed in 1s")
    second.stop()
    second.end()
    assert len(Store(repo).next()) == 1
    machine.git(repo, "add", "vat.py")
    machine.git(repo, "commit", "-qm", "VAT")
    assert [thread.reason for thread in Store(repo).next()] == ["uncommitted changes"]
    machine.git(repo, "add", "cart.py")
    machine.git(repo, "commit", "-qm", "Cart")
    assert Store(repo).next() == []


def test_a_pass_in_the_earlier_session_ends_the_threads_failure(machine, repo, first, second):
    second.stop()
    second.end()
    assert "FAILED" in machine.briefing(repo)
    first.prompt("Run the tests")
    first.bash("pytest", "4 passed in 1s")
    first.stop()
    first.end()
    assert "FAILED" not in machine.briefing(repo) and len(Store(repo).next()) == 1


def test_the_other_sessions_failures_are_told_with_its_pass(machine, repo, first, second):
    second.bash("pytest", "4 passed in 1s")
    second.bash("pytest tests/test_vat.py", "1 failed in 1s", failed=True)
    second.bash("mypy .", "Found 2 errors in 1 file", failed=True)
    second.end()
    first.prompt("Where are we?")
    first.summarise()
    first.end()
    assert [line for line in machine.briefing(repo).split("\n") if line.startswith("Check:")] == [
        "Check: mypy . FAILED, no edits since",
        "Check: pytest tests/test_vat.py FAILED, no edits since",
        "Check: pytest passed (4 passed in 1s), no edits since",
    ]


def test_a_failure_that_a_summary_has_accounted_for_does_not_keep_the_thread_open(machine, repo, first, second):
    second.shell("git add . && git commit -qm Cart")
    second.summarise(next_steps="None", continues=[1])
    first.prompt("Fix the typo")
    first.edit("README.md")
    first.shell("git add . && git commit -qm Typo")
    first.stop()
    assert Store(repo).next() == []


def test_an_incomplete_summary_from_the_other_session_leaves_one_owed(first, second):
    second.call("mem_session_summary", goal="Add a cart", continues=[1])
    first.prompt("Where are we?")
    assert "please save a handoff" in first.stop().context


def test_the_other_sessions_summary_does_not_cover_later_work(repo, first, second):
    finish_the_vat(second)
    first.prompt("Investigate the discounts")
    for number in range(gate.MORE_CALLS):
        first.use("Read", {"file_path": str(repo / f"{number}.py")})
    first.end()
    first.start("resume")
    first.prompt("What did you find?")
    assert "please save a handoff" in first.stop().context


def test_the_other_sessions_summary_does_not_cover_edits_that_it_was_never_told_of(first, second):
    first.ask("Also write refunds")
    first.edit("refund.py")
    first.say("You have reached your limit", isApiErrorMessage=True)
    second.summarise(next_steps="Apply discount codes", continues=[1])
    first.prompt("Where are we?")
    assert "please save a handoff" in first.stop().context


@pytest.mark.parametrize("is_between_turns", [True, False])
@pytest.mark.parametrize(
    ("branch", "since"), [("other-code", "but the repository has changed since"), ("same-code", "no edits since")]
)
def test_a_check_is_not_current_on_a_branch_with_other_code(machine, repo, branch, since, is_between_turns):
    machine.git(repo, "branch", "other-code")
    machine.commit(repo, "pricing.py", "rate = 21")
    machine.git(repo, "branch", "same-code")
    session = machine.session(repo)
    session.start()
    session.ask("Add a cart")
    session.edit("cart.py")
    session.bash("pytest", "4 passed in 1s")
    if is_between_turns:
        session.stop()
        session.ask("What is left?")
    machine.git(repo, "switch", "-q", branch)
    session.stop()
    assert f"Check: pytest passed (4 passed in 1s), {since}" in machine.briefing(repo)


def test_a_task_list_does_not_make_the_other_sessions_steps_read_as_current(machine, repo, first, second):
    finish_the_vat(second)
    first.prompt("Now the discounts")
    first.use("TodoWrite", {"todos": [{"content": "Write the coupon parser", "status": "completed"}]})
    first.edit("discount.py")
    first.end()
    assert "which may have done some:\n1. Apply discount codes" in machine.briefing(repo)


def test_other_work_on_a_committed_file_does_not_reopen_the_thread(machine, repo, first, second):
    second.bash("pytest", "4 passed in 1s")
    second.stop()
    assert len(Store(repo).next()) == 1
    second.ask("Commit it")
    second.shell("git add . && git commit -m Cart")
    second.stop()
    other = machine.session(repo)
    other.start()
    other.ask("Rename the pager")
    other.edit("cart.py")
    (repo / "cart.py").write_text("from pager import Pager\n")
    other.stop()
    second.prompt("Thanks, what was the hash?")
    second.stop()
    assert [thread.title for thread in Store(repo).next()] == ["Rename the pager"]


def test_a_failure_is_not_told_once_a_summary_and_a_change_have_followed_it(machine, repo, first, second):
    second.summarise(next_steps="Apply discount codes", continues=[1])
    second.end()
    assert "FAILED" not in machine.briefing(repo)


def test_a_new_branch_after_a_check_leaves_it_current(machine, repo, session):
    session.work()
    machine.git(repo, "commit", "-qm", "Fix", "--allow-empty")
    session.ask("Run the tests and branch")
    session.bash("pytest", "4 passed in 1s")
    session.shell("git switch -c vat")
    session.stop()
    assert "Check: pytest passed (4 passed in 1s), no edits since" in machine.briefing(repo)


def test_rewording_a_commit_leaves_a_check_current(machine, repo, session):
    session.ask("Add a cart")
    session.edit("cart.py")
    session.bash("pytest", "4 passed in 1s")
    session.shell("git add . && git commit -m Crat")
    session.stop()
    session.ask("Fix the message")
    session.shell("git commit --amend -m Cart")
    session.stop()
    assert "Check: pytest passed (4 passed in 1s), no edits since" in machine.briefing(repo)
