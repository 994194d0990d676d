"""A session with no summary is joined to nothing. It stands beside the lists, and the reader connects them."""

import pytest

from engram_hooks import Store
from tests.support.machine import in_order, unfinished
from tests.work.conftest import reasons, steps_of, summarise


def crash(machine, repo, request, name):
    session = machine.session(repo)
    session.start()
    session.ask(request)
    session.edit(name)
    return session


def test_a_crash_is_briefed_with_both_lists_and_their_constraints(machine, repo, brief):
    machine.git(repo, "switch", "-qc", "feature")
    summarise(repo, "Rate limiting", "Add the header", instructions="No redis", discoveries="The proxy strips it")
    summarise(repo, "Dark mode", "Swap the logo", instructions="No new fonts")
    crash(machine, repo, "Carry on with the first", "limits.py")
    assert in_order(brief(), "Person: Carry on with the first", "Uncommitted: limits.py", "Open work:")
    assert "#2 Dark mode (feature, just now)\n  2.1 Swap the logo\n  Constraints, as of then: No new fonts\n" in brief()
    assert "  1.1 Add the header\n  Constraints, as of then: No redis\n  Found: The proxy strips it\n" in brief()
    assert "Dark mode" not in brief().partition("Open work:")[0]


class TestACrashInTheFileOfAMergedFeature:
    @pytest.fixture(autouse=True)
    def crashed(self, machine, repo):
        machine.git(repo, "switch", "-qc", "export")
        feature = machine.session(repo)
        feature.work("Add the export", "views.py")
        feature.shell("git add . && git commit -m Export")
        feature.summarise(goal="PDF export", next_steps="Open a PR\nRun the migration", continues=[])
        for command in ("switch -q main", "merge -q --no-ff --no-edit export"):
            machine.git(repo, *command.split())
        crash(machine, repo, "Fix the pager", "views.py")

    def test_the_fix_leads(self, machine, repo):
        reply = machine.session(repo).start()
        assert unfinished(reply.context)[0] == 3 and "Next:" not in reply.notice
        assert "#2 PDF export (export, just now, branch merged): 2.1 Open a PR; 2.2 Run the migration" in reply.context

    def test_finishing_it_leaves_the_other_work_untouched(self, machine, repo):
        heir = machine.session(repo)
        heir.start()
        assert "#" not in heir.work("continue", "views.py").context
        heir.summarise(goal="Pager", next_steps="None", continues=[3])
        assert steps_of(repo) == [["1. Open a PR", "2. Run the migration"]]


def test_finishing_a_sessions_later_work_leaves_its_list_untouched(machine, repo, session):
    session.work()
    session.summarise(continues=[])
    session.work("Fix the pager", "pager.py")
    heir = machine.session(repo)
    assert unfinished(heir.start().context)[0] == 1
    heir.shell("git add . && git commit -m Pager")
    heir.summarise(goal="Pager", next_steps="None", continues=[1])
    assert steps_of(repo) == [["1. Add the totals"]]


def test_a_continued_crash_is_over_and_its_files_are_named_beside_the_summary(machine, repo, brief):
    crash(machine, repo, "Add a cart", "cart.py")
    heir = machine.session(repo)
    heir.start()
    heir.summarise(continues=[1])
    assert [(each.id, each.files) for each in Store(repo).next()] == [(2, ["cart.py"])]
    assert "Uncommitted: cart.py" in brief()


def test_a_summary_that_does_not_say_what_is_left_ends_no_crash(machine, repo):
    crash(machine, repo, "Add a cart", "cart.py")
    assert Store(repo).latest() == [] and Store(repo).summarise(goal="The cart", continues=[1]).missing
    assert reasons(repo) == ["interrupted"]


def test_a_resumed_session_owes_no_summary_for_what_another_has_continued(machine, repo):
    first = crash(machine, repo, "Add a cart", "cart.py")
    heir = machine.session(repo)
    heir.start()
    heir.summarise(next_steps="Apply the discounts", continues=[1])
    assert "Apply the discounts" in first.start("resume").context
    first.ask("Where were we?")
    assert not first.stop().held and first.work("Now the tax", "tax.py").held


def test_unpushed_commits_open_nothing_and_are_named(machine, repo, session, brief):
    machine.git(machine.root, "clone", "-q", "--bare", repo, "origin.git")
    machine.git(repo, "remote", "add", "origin", machine.root / "origin.git")
    machine.git(repo, "fetch", "-q")
    session.work()
    session.shell("git add . && git commit -m 'Add the cart'")
    session.summarise(next_steps="None", continues=[])
    assert reasons(repo) == [] and f"Not pushed: {machine.git(repo, 'rev-parse', '--short=7', 'HEAD')}\n" in brief()
    machine.git(repo, "push", "-q", "origin", "main")
    assert "Not pushed" not in brief()


@pytest.mark.parametrize("name", ["README.md", "new.py"])
@pytest.mark.parametrize("commands", [["add .", "mv {} moved.py"], ["add .", "mv {} moved.py", "reset -q"]])
def test_an_uncommitted_file_is_followed_through_a_rename(machine, repo, session, name, commands):
    session.work(name=name)
    for command in commands:
        machine.git(repo, *command.format(name).split())
    assert [each.files for each in Store(repo).next()] == [["moved.py"]]
    session.shell("git add -A && git commit -m Moved")
    session.stop()
    assert reasons(repo) == []


def test_renaming_a_committed_file_opens_nothing(machine, repo, session):
    session.work()
    for command in ("add .", "commit -qm Cart", "mv cart.py basket.py"):
        machine.git(repo, *command.split())
    assert reasons(repo) == []


def test_a_stash_that_was_applied_edited_and_committed_is_set_aside(machine, repo, session, store):
    session.work(name="README.md")
    machine.git(repo, "stash")
    machine.git(repo, "stash", "apply")
    machine.commit(repo, "README.md", "Edited further")
    assert store.next() == [] and [each.state for each in store.next(all=True)] == ["set aside"]
    assert store.done(1, undo=True).state == "open"
