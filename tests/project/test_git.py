"""Git is asked safely, in any repository and under any settings."""

import os
import shutil
import subprocess

import pytest

from engram_hooks import Store
from engram_hooks.project import git
from engram_hooks.project.git_queries import GitQueries
from tests.support.machine import call, note
from tests.support.repositories import script, wrapped_git

pytestmark = pytest.mark.usefixtures("hostile_git_settings")
NOT_UTF_8 = os.fsdecode(b"caf\xe9")


def ask(folder):
    return GitQueries(git.discover(str(folder)))


def reasons(folder):
    return [thread.reason for thread in Store(folder).next()]


def files_under_git(repo):
    paths = [repo / ".git", *(repo / ".git").rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def make_the_index_stale(*trees):
    for path in (path for tree in trees for path in tree.glob("*.*") if path.name != ".git"):
        os.utime(path, (1_000_000_000, 1_000_000_000))


def use_everything(machine, folder, **environment):
    session = machine.session(folder, **environment)
    session.start()
    session.prompt("Add the tax")
    session.bash("pytest", "1 passed in 1s")
    session.shell('echo rate | python3 -c \'open("tax.py", "w").write(input())\'')
    session.stop()
    session.hook("subagent-start", agent_id="a", agent_type="Explore")
    session.compact("Halfway")
    session.summarise(relevant_files="README.md")
    session.call("mem_context")
    session.call("mem_get_observation", id=1)
    session.end()
    for command in ("context", "next", "next --all", "show 1", "sessions", "list", "search tax", "backfill", "done 1"):
        machine.cli(*command.split(), cwd=folder, env=environment)
    machine.cli("view", "--no-open", cwd=folder, env=environment)
    machine.cli("export", "-", cwd=folder, env=environment)
    machine.cli("doctor", cwd=folder, env=environment, status=1)


@pytest.mark.parametrize("git_is", ["well", "killed"])
def test_no_hook_or_command_writes_in_the_repository(machine, repo, git_is):
    tree = machine.root / "tree"
    machine.commit(repo, ".gitattributes", "*.bin filter=lfs\n")
    machine.commit(repo, "logo.bin", "pixels")
    machine.git(repo, "worktree", "add", "-q", "-b", "feature", tree)
    first = machine.session(repo)
    first.work(name="README.md")
    first.summarise(relevant_files="README.md")
    first.work(name="stashed.py")
    machine.git(repo, "stash", "-qu", "--", "stashed.py")
    make_the_index_stale(tree)
    before, environment = files_under_git(repo), {}
    if git_is == "killed":
        environment["PATH"] = wrapped_git(machine, "(sleep 0.003; kill -9 $$) >/dev/null 2>&1 &")
    for folder in (tree, repo):
        use_everything(machine, folder, **environment)
    assert files_under_git(repo) == before


def test_every_question_is_answered(machine, repo):
    start = machine.git(repo, "rev-parse", "HEAD")
    machine.git(repo, "switch", "-qc", "año")
    machine.commit(repo, "a [ñ]*.py", "one")
    (repo / "README.md").write_text("stashed")
    (repo / "new.py").write_text("stashed")
    machine.git(repo, "stash", "-qu")
    machine.git(repo, "mv", "README.md", "léeme.md")
    (repo / "src").mkdir()
    (repo / "src/untracked.py").write_text("x")
    (repo / ".git/info/exclude").write_text("*.log")
    queries = ask(repo / "src")
    assert queries.uncommitted.keys() == {"README.md", "léeme.md", "src/untracked.py"}
    assert [stash.blobs.keys() for stash in queries.stashes] == [{"README.md", "new.py"}]
    assert [list(commit.blobs) for commit in queries.commits_since(0)] == [["a [ñ]*.py"], ["README.md"]]
    assert len(queries.commits_written_since(0, ["a [ñ]*.py"], known=start)) == 1
    assert len(queries.subjects_since(0, ["a [ñ]*.py"], known=start)) == 1
    assert queries.commits_since(0, ["*.md"]) == queries.subjects_since(0, ["README.md"], known=start) == []
    assert (queries.branches.default, set(queries.branches.tips)) == ("main", {"main", "año"})
    assert (queries.is_merged("año"), queries.count_commits("main..año", most=9)) == (False, 1)
    assert (queries.ignores(repo / "a.log"), queries.ignores(repo / "a.py")) == (True, False)
    assert (git.first_commit(queries.checkout), queries.last_move.changed_commit, queries.refusal()) == (
        start,
        False,
        "",
    )
    position = git.position(queries.checkout)
    assert (position.branch, position.head) == ("año", machine.git(repo, "rev-parse", "HEAD"))


def test_with_no_answer_each_question_is_unknown(machine, repo):
    (repo / "README.md").write_text("Changed")
    machine.git(repo, "stash", "-q")  # with no stash, git is not asked for them
    queries = ask(repo)
    with git.time_limit(0):
        answers = [
            queries.uncommitted,
            queries.stashes,
            queries.branches,
            queries.last_move,
            git.first_commit(queries.checkout),
        ]
        answers += [queries.commits_since(0), queries.is_merged("main"), queries.ignores("a")]
        answers += [queries.count_commits("HEAD", most=1), queries.has_known_branch("main")]
    assert set(answers) == {None}


@pytest.mark.parametrize(
    ("commands", "is_merged"),
    [
        (["merge -q --ff-only feature"], True),
        (["@other", "merge -q --no-edit feature"], True),
        (["merge -q --squash feature", "commit -qm Squashed"], True),
        (["@nearby", "merge -q --squash feature", "commit -qm Squashed", "@other"], True),
        (["@other", "cherry-pick main..feature"], True),
        (["cherry-pick feature~", "@other"], False),
        (["@nearby"], False),
        (["switch -q feature", "merge -q --no-edit main"], False),
        (["branch -f feature main"], True),  # it had commits, and none is left that main lacks
        (["branch -D feature", "branch feature", "@other"], False),
    ],
)
def test_a_branch_is_merged_when_the_default_branch_has_its_change(machine, repo, commands, is_merged):
    lines = "".join(f"line {number}\n" for number in range(30))
    machine.commit(repo, "cart.py", lines)
    machine.git(repo, "switch", "-qc", "feature")
    machine.commit(repo, "cart.py", lines + "total\n")
    machine.commit(repo, "logo.png", "\0pixels")
    machine.git(repo, "switch", "-q", "main")
    for command in commands:
        if command == "@other":
            machine.commit(repo, "other.py", "x")
        elif command == "@nearby":
            machine.commit(repo, "cart.py", "import tax\n" + lines)
        else:
            machine.git(repo, *command.split())
    assert ask(repo).is_merged("feature") is is_merged


def test_a_merge_that_was_only_fetched_counts(machine, repo):
    machine.git(machine.root, "clone", "-q", repo, clone := machine.root / "clone")
    machine.git(clone, "switch", "-qc", "feature")
    machine.commit(clone, "cart.py", "x")
    machine.commit(repo, "cart.py", "x")
    machine.git(repo, "commit", "-q", "--amend", "-m", "Squashed")
    assert ask(clone).is_merged("feature") is False
    machine.git(clone, "fetch", "-q")
    assert ask(clone).is_merged("feature") is True


def test_signed_commits_are_read_as_any_others(machine, repo):
    signer = "cat >/dev/null; echo '\n[GNUPG:] SIG_CREATED ' >&2; echo '-----BEGIN PGP SIGNATURE-----\n\nx'"
    machine.git(repo, "config", "gpg.program", script(machine.root / "gpg", signer))
    for setting in ("commit.gpgSign", "log.showSignature"):
        machine.git(repo, "config", setting, "true")
    machine.git(repo, "switch", "-qc", "limits")
    machine.commit(repo, "limits.py", "x")
    machine.session(repo).summarise()
    machine.git(repo, "switch", "-q", "main")
    machine.git(repo, "merge", "-q", "--no-ff", "--no-edit", "limits")
    assert "gpgsig" in machine.git(repo, "cat-file", "-p", "HEAD")
    assert "merged" in machine.cli("next", "--all", cwd=repo).stdout and "Add a cart" in machine.briefing(repo)


class TestKindsOfRepository:
    @pytest.fixture(params=["shallow", "sparse", "partial", "sha256", "no commit", "mid-rebase", "no reflog"])
    def folder(self, request, machine, repo):
        folder, kind = machine.root / "kind", request.param
        (repo / "docs").mkdir()
        for text in ("first", "second"):
            machine.commit(repo, "docs/guide.md", text)
        machine.git(repo, "config", "uploadpack.allowFilter", "true")
        cloning = {"shallow": "--depth=1", "sparse": "--sparse", "partial": "--filter=blob:none", "mid-rebase": "-q"}
        if kind in cloning:
            machine.git(repo, "clone", "-q", cloning[kind], f"file://{repo}", folder)
        else:
            machine.git(repo, "init", "-qb", "main", f"--object-format={kind if kind == 'sha256' else 'sha1'}", folder)
        if kind == "no reflog":
            machine.git(folder, "config", "core.logAllRefUpdates", "false")
        if kind in ("sha256", "no reflog"):
            machine.commit(folder, "README.md", "x")
        if kind == "mid-rebase":
            machine.git(folder, "-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-qi", "HEAD~")
        return folder

    def test_an_edit_is_open_until_it_is_committed(self, machine, folder):
        session = machine.session(folder)
        session.start()
        session.work()
        assert [(each.reason, each.branch) for each in Store(folder).next()] == [("uncommitted changes", "main")]
        machine.git(folder, "add", "cart.py")
        machine.git(folder, "commit", "-qm", "Cart")
        assert reasons(folder) == [] and not any("error" in run for run in machine.json("log"))


def test_a_partial_clone_does_not_fetch(machine, repo):
    machine.git(repo, "switch", "-qc", "feature")
    machine.commit(repo, "README.md", "theirs")
    machine.git(repo, "switch", "-q", "main")
    machine.commit(repo, "README.md", "ours")
    machine.git(repo, "config", "uploadpack.allowFilter", "true")
    machine.git(repo, "clone", "-q", "--filter=blob:none", f"file://{repo}", clone := machine.root / "clone")
    before = files_under_git(clone)
    assert ask(clone).is_merged("feature") is None and len(ask(clone).commits_since(0, ["README.md"])) == 2
    assert files_under_git(clone) == before


def test_a_copy_that_takes_the_originals_place_is_the_same_project(machine):
    machine.git(machine.root, "init", "-q", folder := machine.root / "new")
    Store(folder).save("Walrus", note())
    machine.commit(folder, "a.py", "x")
    machine.briefing(folder)
    shutil.copytree(folder, machine.root / "copy", copy_function=shutil.copy)
    shutil.rmtree(folder)
    (machine.root / "copy").rename(folder)
    assert "Walrus" in machine.briefing(folder)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a folder away")
def test_in_another_users_repository_the_hooks_work_on_and_doctor_names_the_setting(machine, repo):
    subprocess.run(["chown", "-R", "4321", repo], check=True)
    session = machine.session(repo)
    session.start()
    assert session.work().held and "cart.py" in machine.briefing(repo)
    [finding] = [each for each in machine.json("doctor", cwd=repo, status=1) if each["check"] == "git"]
    assert finding["status"] == "warning" and f"safe.directory {repo}" in finding["detail"]
    trusted = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": str(repo)}
    assert "safe.directory" not in machine.cli("doctor", cwd=repo, env=trusted, status=1).stdout


@pytest.mark.parametrize(("folder", "branch"), [(NOT_UTF_8, "feature"), ("shop", NOT_UTF_8)], ids=["folder", "branch"])
def test_a_name_that_is_not_utf_8(machine, folder, branch):
    repo = machine.repository("plain").rename(machine.root / folder)
    machine.git(repo, "switch", "-qc", branch)
    session = machine.session(repo)
    session.start()
    session.work()
    session.edit(f"{NOT_UTF_8}/menu.py")
    session.stop()
    briefing = machine.briefing(repo)
    assert "Uncommitted: caf?/menu.py, cart.py" in briefing and "differs" not in briefing
    assert not call(repo, "mem_save", title="Cents", content=note())[1]
    use_everything(machine, repo)
    assert [run for run in machine.json("log") if "error" in run] == []


class TestASlowGit:
    @pytest.fixture
    def slow(self, machine, repo):
        """A session whose script has changed a file while `git status` did not answer."""
        machine.commit(repo, "cart.py", "price = 1")
        path = wrapped_git(machine, f'case "$*" in *" status "*) echo >> {machine.root}/asked; exec sleep 60;; esac')
        session = machine.session(repo, PATH=path)
        session.start()
        session.ask("Raise the prices")
        session.shell("sed -i s/1/2/ *.py")
        assert not session.stop().held
        return session

    def test_a_later_stop_finds_the_edit_and_a_summary_is_owed(self, machine, slow):
        assert "a later hook will ask again" in machine.json("log")[-1]["outcome"]
        del slow.environment["PATH"]
        slow.ask("Thanks")
        assert slow.stop().held

    @pytest.mark.parametrize("is_committed", [False, True])
    def test_the_next_start_finds_it(self, machine, repo, slow, is_committed):
        slow.end()
        if is_committed:
            machine.git(repo, "commit", "-qam", "Prices")
        assert f"{'Changed' if is_committed else 'Uncommitted'}: cart.py" in machine.briefing(repo)

    def test_it_does_not_delay_every_turn(self, machine, slow):
        for _ in range(4):
            slow.ask("And then?")
            slow.stop()
        assert (machine.root / "asked").read_text() == "\n" * 3


def test_a_branch_that_is_a_symbolic_ref_stands_for_the_other(machine, repo):
    expected = git.position(git.discover(str(repo)))
    machine.git(repo, "symbolic-ref", "refs/heads/trunk", f"refs/heads/{expected.branch}")
    machine.git(repo, "symbolic-ref", "HEAD", "refs/heads/trunk")
    found = git.position(git.discover(str(repo)))
    assert (found.branch, found.head) == (expected.branch, expected.head) and len(found.head) == 40


def test_a_renamed_branch_is_not_another_branch(machine, repo):
    machine.session(repo).work()
    machine.git(repo, "branch", "-m", "trunk")
    assert "The branch differs" not in machine.briefing(repo)
    machine.git(repo, "switch", "-qc", "other")
    assert "The branch differs" in machine.briefing(repo)
