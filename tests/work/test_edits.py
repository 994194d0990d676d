"""Git says, at the moment of reading, whether a session's edits are finished."""

import os

import pytest

from engram_hooks import Store
from tests.support.machine import in_order, unfinished
from tests.work.conftest import do_chores, reasons, summarise

pytestmark = pytest.mark.usefixtures("hostile_git_settings")
UNCOMMITTED, STASHED = ["uncommitted changes"], ["stashed changes"]


@pytest.fixture
def then(machine, repo, session):
    """A session has left README.md changed. Runs what the person does next, with a session's start at each `?`."""
    session.work(name="README.md")
    session.end()

    def run(*commands):
        for command in commands:
            if command == "?":
                machine.briefing(repo)
            elif command.startswith("write "):
                (repo / command.removeprefix("write ")).write_text(os.urandom(8).hex())
            else:
                machine.git(repo, *command.split())
        return reasons(repo)

    return run


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([], UNCOMMITTED),
        (["commit -qam Done"], []),
        (["switch -qc later", "commit -qam Done"], []),
        (["switch -qc later", "commit -qam Done", "switch -q main", "write README.md"], []),
        (["commit -qam Done", "write README.md"], []),
        (["commit -qa --amend --no-edit --date=2020-01-01", "write README.md"], []),
        (["write README.md", "stash", "commit -q --amend -m Reworded --date=2020-01-01", "stash pop"], UNCOMMITTED),
        (["checkout ."], []),
        (["write README.md"], UNCOMMITTED),
        (["commit -qam wip", "?", "reset -q HEAD~"], UNCOMMITTED),
        (["commit -qam wip", "branch backup", "?", "reset -q HEAD~", "stash", "stash pop"], UNCOMMITTED),
        (["branch -m renamed", "?"], UNCOMMITTED),
        (["write other.py", "add other.py", "commit -qm Other", "switch -qc next", "?"], UNCOMMITTED),
        (["stash"], STASHED),
        (["stash", "?", "write other.py", "stash -u", "switch -qc next"], STASHED),
        (["stash", "write README.md", "commit -qam Hotfix"], []),
        (["stash", "switch -qc fix", "write README.md", "commit -qam Fix", "switch -q main", "stash pop"], UNCOMMITTED),
        (["stash", "?", "stash drop"], []),
        (["stash", "stash apply", "commit -qam Done"], []),
        (["commit -qam Done", "write README.md", "stash"], []),
    ],
    ids=lambda value: ", ".join(value),
)
def test_what_the_person_does_with_them(then, commands, expected):
    assert then(*commands) == expected


def test_each_file_belongs_to_the_last_session_that_edited_it(machine, repo, session):
    session.ask("Add a cart")
    for name in ("cart.py", "tax.py", "stock.py", "price.py", "shared.py"):
        session.edit(name)
    session.stop()
    machine.session(repo).work("Fix the pager", "shared.py")
    assert [(each.title, len(each.files)) for each in Store(repo).next()] == [("Fix the pager", 1), ("Add a cart", 4)]


def test_a_crashs_files_are_the_next_editors_and_only_its_cut_off_turn_is_left(machine, repo, session):
    session.ask("Add a cart")
    session.edit("cart.py")
    summarise(repo, "Rate limiting", "Add the Retry-After header")
    heir = machine.session(repo)
    heir.start()
    heir.ask("Make the basket total its lines")
    heir.edit("cart.py")
    heir.shell("git add . && git commit -m Cart")
    heir.stop()
    assert [(each.title, each.files) for each in Store(repo).next()] == [("Rate limiting", []), ("Add a cart", [])]


def test_a_summary_accounts_for_the_edits_before_it(repo, session, store, brief):
    session.work()
    session.summarise(next_steps="None")
    assert reasons(repo) == [] and "Uncommitted: cart.py" in brief()
    store.delete(2)
    assert reasons(repo) == UNCOMMITTED
    store.restore(2)
    session.work("Now the tax", "tax.py")
    assert [thread.title for thread in store.next()] == ["Now the tax"]


@pytest.mark.parametrize("branch", ["main", "oauth"])
def test_a_chores_summary_does_not_end_crashed_work_beside_it(machine, repo, branch):
    machine.git(repo, "switch", "-qC", branch)
    crashed, chore = machine.session(repo), machine.session(repo)
    crashed.start()
    crashed.ask("Implement OAuth login")
    for name in ("oauth.py", "README.md"):
        crashed.edit(name)
    chore.start()
    chore.work("Fix a typo", "README.md")
    chore.summarise(goal="Typo", next_steps="None")
    assert [(each.title, each.files) for each in Store(repo).next()] == [("Implement OAuth login", ["oauth.py"])]


def test_later_sessions_do_not_set_them_aside(machine, repo, then, brief):
    machine.git(repo, "switch", "-qc", "other")
    do_chores(machine, repo, 3)
    assert unfinished(brief())[0] == 1


def test_they_follow_a_renamed_folder(machine, repo, then):
    assert reasons(repo.rename(machine.root / "renamed")) == UNCOMMITTED


def test_they_are_found_in_a_repository_below_the_sessions_folder(machine):
    api = machine.repository("work/api")
    machine.session(api.parent).work(name="api/README.md")
    assert "Uncommitted: api/README.md" in machine.briefing(api.parent)
    machine.git(api, "commit", "-qam", "Done")
    assert reasons(api.parent) == []


class TestInAnotherWorktree:
    @pytest.fixture
    def tree(self, machine, repo):
        machine.git(repo, "worktree", "add", "-qb", "cart", tree := machine.root / "tree")
        machine.session(tree).work(name="README.md")
        return tree

    def test_the_same_path_here_is_another_file(self, machine, repo, tree, brief):
        machine.commit(repo, "README.md", "Unrelated")
        assert reasons(repo) == UNCOMMITTED and f"in another work tree, {tree}" in brief()

    @pytest.mark.parametrize("is_committed", [False, True])
    def test_once_it_is_removed_what_was_not_committed_fades(self, machine, repo, tree, is_committed):
        if is_committed:
            machine.git(tree, "commit", "-qam", "Done")
        machine.git(repo, "worktree", "remove", "--force", tree)
        assert len(reasons(repo)) == (not is_committed)
        do_chores(machine, repo, 3)
        assert reasons(repo) == []


def test_in_a_plain_folder_they_fade(machine):
    (folder := machine.root / "notes").mkdir()
    for number in range(5):
        machine.session(folder).work(f"Draft chapter {number}", f"{number}.md")
    assert [thread.title[-1] for thread in Store(folder).next()] == ["4", "3", "2"]
    assert "changes that git cannot see: 3.md" in machine.briefing(folder)


def test_when_git_does_not_answer_the_newest_edits_are_offered_as_possibly_uncommitted(machine, repo, then):
    machine.session(repo).work("Fix the pager", "pager.py")
    briefing = machine.session(repo, PATH=str(machine.root)).start().context
    assert "Possibly uncommitted (git did not answer): pager.py" in briefing and "README" not in briefing
    do_chores(machine, repo, 1)
    reply = machine.session(repo, PATH=str(machine.root)).start()
    assert "may be missing" in reply.context and "git did not answer" in reply.notice
    assert "cannot tell what is committed" in machine.cli("next", cwd=repo, env={"PATH": str(machine.root)}).stderr


class TestItsBranch:
    @pytest.fixture(autouse=True)
    def on_a_branch(self, machine, repo):
        summarise(repo, "On main", "Paint the walrus")
        machine.git(repo, "switch", "-qc", "limits")
        machine.commit(repo, "limits.py", "x")
        summarise(repo, "Rate limiting", "Open a PR\nRotate the key", relevant_files="limits.py")

    @pytest.mark.parametrize(("last", "mark"), [("status", "merged"), ("branch -D limits", "merged or deleted")])
    def test_once_squashed_it_is_one_marked_line_after_the_other_work(self, machine, repo, last, mark):
        for command in ("switch -q main", "merge -q --squash limits", "commit -qm Limits", last):
            machine.git(repo, *command.split())
        reply = machine.session(repo).start()
        line = f"#2 Rate limiting (limits, just now, branch {mark}): 2.1 Open a PR; 2.2 Rotate the key"
        assert in_order(reply.context, "Paint the walrus", f"\n{line}\n") and "Next: Paint the walrus" in reply.notice
        Store(repo).done(1)
        reply = machine.session(repo).start()
        assert line in reply.context and not unfinished(reply.context) and "Next:" not in reply.notice

    @pytest.mark.parametrize("patterns", ["basic", "fixed"])
    def test_a_rename_is_followed(self, machine, repo, brief, patterns):
        machine.git(repo, "config", "grep.patternType", patterns)
        for name in ("throttle", "feat/limits"):
            machine.git(repo, "branch", "-m", name)
        assert "Open work:\n#2 Rate limiting (feat/limits" in brief()

    def test_git_closes_no_step_and_says_what_it_knows(self, machine, repo, brief):
        for text in ("Open a PR", "Rotate the key"):
            (repo / "limits.py").write_text(text)
            machine.git(repo, "commit", "-qam", text)
        assert 'Committed to its files since: "Rotate the key"; "Open a PR"' in brief()
        assert "2.1 Open a PR\n  2.2 Rotate the key" in brief()

    def test_a_chore_on_it_with_a_summary_of_its_own_leaves_it_alone(self, machine, repo):
        chore = machine.session(repo)
        chore.work("Fix a typo", "README.md")
        chore.summarise(goal="Typo", next_steps="None")
        assert [each.id for each in Store(repo).next()] == [2, 1]
