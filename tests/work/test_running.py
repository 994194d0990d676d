"""Work that another terminal has is named, and not offered."""

import os

import pytest

from tests.support.machine import unfinished


class TestRunningElsewhere:
    @pytest.fixture
    def first(self, machine, repo, rate_limiting):
        first = machine.session(repo, CLAUDE_PID=str(os.getpid()))
        first.work("Pager hotfix")
        return first

    def test_it_is_named_and_not_offered(self, first, brief):
        assert (
            unfinished(brief())[0] == 1 and "#2 Pager hotfix (main, just now, running in another terminal)" in brief()
        )

    def test_not_once_it_has_ended_or_in_its_own_process(self, machine, repo, first, brief):
        assert unfinished(machine.session(repo, **first.environment).start("clear").context)[0] == 2
        first.end()
        assert unfinished(brief())[0] == 2

    def test_not_when_the_pid_now_belongs_to_another_process(self, machine, first, brief):
        machine.sql("UPDATE sessions SET process = ? WHERE process != ''", f"{os.getpid()}:1")
        assert unfinished(brief())[0] == 2


def test_a_session_that_an_api_error_stopped_is_picked_up_though_its_terminal_is_open(machine, repo, brief):
    first = machine.session(repo, CLAUDE_PID=str(os.getpid()))
    first.start()
    first.work()
    assert not unfinished(brief())
    first.ask("Now the totals")
    first.say("You have reached your limit", isApiErrorMessage=True)
    assert unfinished(brief()) and "You have reached your limit" in brief()


def test_an_open_session_is_told_once_that_another_has_continued_its_work_and_of_nothing_else(machine, repo, session):
    session.summarise()
    other = machine.session(repo)
    other.summarise(goal="Fix the pager", next_steps="Deploy the pager")
    assert "pager" not in session.prompt("Go on").context
    other.summarise(accomplished="Added the totals", next_steps="Apply discount codes", continues=[1])
    assert "Apply discount codes" in session.prompt("Go on then").context
    assert session.prompt("And now?").context == ""


@pytest.fixture
def out_of_quota(machine, repo):
    session = machine.session(repo, CLAUDE_PID=str(os.getpid()))
    session.start()
    session.work()
    return session


def test_an_error_in_the_reply_to_our_request_frees_the_work_and_leaves_the_turn_whole(out_of_quota, brief):
    out_of_quota.hold()
    out_of_quota.say("You have reached your limit", isApiErrorMessage=True)
    assert unfinished(brief()) and "Cut off" not in brief() and "your limit" not in brief()
    out_of_quota.ask("Go on")
    assert not unfinished(brief())


def test_on_a_return_the_sessions_own_thread_leads_and_not_the_newest(machine, repo, session):
    session.summarise()
    machine.session(repo).summarise(next_steps="Apply discount codes", continues=[1])
    machine.session(repo).summarise(goal="Fix the pager", next_steps="Deploy the pager")
    assert unfinished(session.prompt("Go on").context)[0] == 2
