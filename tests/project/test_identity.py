import shlex
import shutil

import pytest

from engram_hooks import Store
from engram_hooks.project import aliases, git
from tests.support.machine import note


def remember(folder, title="Walrus"):
    Store(folder).save(title, note(title))


def knows(folder, title="Walrus"):
    return bool(Store(folder).search(title))


def test_subfolders_worktrees_symlinks_and_local_clones(machine, repo):
    remember(repo)
    (repo / "src").mkdir()
    (machine.root / "link").symlink_to(repo)
    machine.git(repo, "worktree", "add", "-q", "../tree")
    machine.git(machine.root, "clone", "-q", "shop", "clone")
    assert all(map(knows, [repo / "src", *(machine.root / name for name in ("link", "tree", "clone"))]))
    assert machine.git(repo, "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("url", ["https://ana:pw@Example.com/team/shop", "ssh://git@example.com:2222/team/shop.git/"])
def test_a_second_clone_by_another_protocol(machine, url):
    remember(machine.repository("one", "git@example.com:team/shop.git"))
    assert knows(machine.repository("two", url))
    assert not knows(machine.repository("three", "git@example.com:other/shop.git"))


def test_renamed_or_moved_to_another_disk_with_no_remote(machine, repo):
    remember(repo)
    renamed = repo.rename(machine.root / "renamed")
    assert "Walrus" in machine.briefing(renamed)
    shutil.copytree(renamed, machine.root / "moved")
    shutil.rmtree(renamed)
    assert knows(machine.root / "moved")


def test_another_repository_in_the_old_place_is_another_project(machine, repo):
    remember(repo)
    repo.rename(machine.root / "old")
    repo.mkdir()
    machine.git(repo, "init", "-q")
    assert not knows(repo) and knows(machine.root / "old")


def test_a_remote_added_later_joins_a_clone_that_was_opened_first(machine, repo):
    remember(repo)
    machine.git(repo, "remote", "add", "origin", "git@example.com:shop.git")
    clone = machine.repository("clone", "https://example.com/shop")
    remember(clone, "Narwhal")
    assert knows(repo)
    machine.briefing(repo)
    assert knows(clone) and knows(repo, "Narwhal") and len(machine.json("projects")) == 1


def test_two_folders_called_api(machine):
    first, second = machine.repository("work/api"), machine.repository("play/api")
    remember(first)
    remember(second, "Narwhal")
    assert not knows(second)
    assert [project["name"] for project in machine.json("projects")] == ["api", "play/api"]


def test_outside_git_and_then_inside(machine):
    folder = machine.home / "notes"
    (folder / "sub").mkdir(parents=True)
    machine.git(machine.home, "init", "-q")  # dotfiles
    remember(machine.home, "Narwhal")
    remember(folder)
    assert not knows(folder / "sub") and not knows(folder, "Narwhal")
    machine.git(folder, "init", "-q")
    assert knows(folder) and knows(folder / "sub")


def test_a_cd_changes_nothing(machine, repo, session):
    session.cwd = machine.repository("elsewhere")
    session.work()
    session.call("mem_save", title="Walrus", content=note())
    assert knows(repo) and [project["name"] for project in machine.json("projects")] == ["shop"]


def test_split_rename_and_merge(machine, repo):
    billing = repo / "packages/billing"
    (billing / "src").mkdir(parents=True)
    machine.cli("projects", "split", billing)
    remember(billing / "src")
    assert knows(billing) and not knows(repo)
    machine.cli("projects", "rename", "shop/packages/billing", "billing")
    assert "taken" in machine.cli("projects", "rename", "billing", "SHOP", status=1).stderr
    assert "1 note would move" in machine.cli("projects", "merge", "billing", "shop", "--dry-run").stdout
    assert not knows(repo)
    machine.cli("projects", "merge", "billing", "shop", "--yes")
    assert knows(repo) and knows(billing) and "Nothing to repair" in machine.cli("repair").stdout


def test_a_folder_that_was_merely_opened_captures_nothing(machine):
    first, second = machine.root / "code/x/api", machine.root / "code/y/api"
    for folder in (first, second):
        folder.mkdir(parents=True)
    machine.briefing(machine.root / "code")
    remember(first)
    assert not knows(second)


def test_clones_of_a_template_can_be_split(machine):
    first, second = (machine.repository(name, "git@example.com:template.git") for name in "ab")
    remember(first)
    assert knows(second)
    machine.git(second, "remote", "set-url", "origin", "git@example.com:b.git")
    machine.cli("projects", "split", cwd=second)
    assert knows(first) and not knows(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("gh:team/shop", "https://github.com/team/shop"),
        ("git@work:team/shop.git", "https://github.com/team/shop"),
        ("ssh://lab-2/team/shop.git", "https://lab-2.example.com/team/shop"),
        ("git@ssh.dev.azure.com:v3/org/My%20Team/shop", "https://org@dev.azure.com/org/My%20Team/_git/shop"),
        ("org@vs-ssh.visualstudio.com:v3/org/p/shop", "https://org.visualstudio.com/DefaultCollection/p/_git/shop"),
        ("git@ssh.dev.azure.com:v3/org/shop/shop", "https://dev.azure.com/org/_git/shop"),
        ("ssh://git@code.example.com:7999/team/shop.git", "https://code.example.com/bitbucket/scm/TEAM/shop.git"),
    ],
)
def test_a_clone_by_another_spelling(machine, first, second):
    machine.git(machine.home, "config", "--global", "url.git@github.com:.insteadOf", "gh:")
    (machine.home / ".ssh").mkdir()
    (machine.home / ".ssh/config").write_text("Include more\r\nHost lab-* !lab-1\r\n  HostName=%h.example.com\r\n")
    (machine.home / ".ssh/more").write_text('Host home "work" # mine\n\thostname github.com\n', encoding="utf-8-sig")
    remember(machine.repository("one", first))
    assert knows(machine.repository("two", second))
    assert not knows(machine.repository("three", second.replace("shop", "blog")))


def test_a_second_url_on_origin_joins_the_projects_that_are_stored(machine):
    urls = ["https://example.com/shop", "https://mirror.example.com/shop"]
    first, second = (machine.repository(name, url) for name, url in zip("ab", urls, strict=True))
    remember(first)
    remember(second, "Narwhal")
    machine.git(first, "remote", "set-url", "--add", "origin", urls[1])
    assert knows(first, "Narwhal") and knows(second) and len(machine.json("projects")) == 1


def test_git_is_asked_about_a_remote_only_on_first_sight(machine, monkeypatch):
    remember(folder := machine.repository("one", "https://example.com/shop"))
    monkeypatch.setattr(git, "run", None)
    assert knows(folder)


@pytest.mark.parametrize("commits", [True, False])
def test_with_no_description_a_new_repository_inherits_nothing(machine, commits):
    folder = machine.root / "scratch"
    for number in range(5):
        machine.git(machine.root, "init", "-q", "--template=", folder)
        if commits:
            machine.commit(folder, "a.txt", str(number))
        assert not knows(folder)
        remember(folder)
        machine.commit(folder, "a.txt", "more")
        assert knows(folder)
        for command in ("tag v1", "reflog expire --expire=now --all", "gc -q"):
            machine.git(folder, *command.split())
        assert knows(folder)
        shutil.rmtree(folder)


def test_git_init_above_a_plain_folder(machine):
    (folder := machine.root / "code/notes").mkdir(parents=True)
    (folder / "cart.py").write_text("items = []")
    remember(folder)
    machine.git(folder.parent, "init", "-q")
    machine.briefing(folder.parent)
    assert "Walrus" in machine.briefing(folder) and Store(folder).drift(1) == {}


def test_a_renamed_plain_folder_is_offered_its_project(machine):
    (folder := machine.root / "old notes").mkdir()
    (folder / "cart.py").write_text("items = []")
    remember(folder)
    renamed = folder.rename(machine.root / "new")
    (unrelated := machine.root / "unrelated").mkdir()
    assert machine.session(unrelated).start().notice.count("merge") == 0
    command = machine.session(renamed).start().notice.split("`")[1]
    machine.cli(*shlex.split(command)[1:], "--yes")
    assert "Walrus" in machine.briefing(renamed)


def test_a_plain_folder_is_its_own_project(machine):
    documents = machine.home / "Documents"
    for name in ("acme", "globex"):
        (documents / name).mkdir(parents=True)
    machine.session(documents).work("Sort the otters", "list.txt")
    machine.session(documents / "acme").work("Paint the walrus")
    assert "walrus" in machine.briefing(documents / "acme")
    assert "Nothing recent is remembered for globex" in machine.briefing(documents / "globex")


def test_another_plain_folder_at_the_same_path_is_a_new_project(machine):
    (folder := machine.root / "workspace").mkdir()
    machine.session(folder).work("Paint the walrus", "walrus.py")
    old = folder.rename(machine.root / "unmounted")
    folder.mkdir()
    for name in ("narwhal.py", ".DS_Store"):
        (folder / name).touch()
    start = machine.session(folder).start()
    assert "walrus" not in start.context and "engram-hook projects merge workspace " in start.notice
    shutil.rmtree(folder)
    old.rename(folder)
    assert "Paint the walrus" in machine.briefing(folder)


def test_a_plain_folder_stays_itself_while_its_files_come_and_go(machine):
    (folder := machine.root / "notes").mkdir()
    session = machine.session(folder)
    session.work("Paint the walrus", "draft.txt")
    (folder / "draft.txt").unlink()
    session.work("Make it final", "final.txt")
    assert "Paint the walrus" in machine.briefing(folder)


def test_it_is_told_from_a_folder_made_anew_by_its_birth(machine):
    (folder := machine.root / "thesis").mkdir()
    if not aliases.born(str(folder)):
        pytest.skip("this file system keeps no birth times")
    machine.session(folder).work("Paint the walrus", "draft-1.md")
    (folder / "draft-1.md").rename(folder / "draft-2.md")
    assert "Paint the walrus" in machine.briefing(folder)
    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "other.md").touch()
    assert "walrus" not in machine.briefing(folder)


class TestClonesOfATemplate:
    @pytest.fixture
    def clones(self, machine):
        found = [machine.repository(name, "git@example.com:template.git") for name in "ab"]
        for folder, title in zip(found, ("Walrus", "Narwhal"), strict=True):
            session = machine.session(folder)
            session.work(f"Paint the {title}")
            session.summarise(goal=title)
        return found

    @pytest.mark.parametrize("opened_in_between", [True, False])
    def test_they_part_with_their_own_work_once_each_has_its_origin(self, machine, clones, opened_in_between):
        for folder in clones:
            machine.git(folder, "remote", "set-url", "origin", f"git@example.com:{folder.name}.git")
            if opened_in_between:
                machine.briefing(folder)
        first, second = map(machine.briefing, clones)
        assert "Walrus" in first and "Narwhal" not in first and "Narwhal" in second and "Walrus" not in second
        assert knows(clones[0]) and not knows(clones[1]) and "Nothing to repair" in machine.cli("repair").stdout

    def test_they_stay_together_when_the_remote_is_renamed(self, machine, clones):
        for folder in clones:
            machine.git(folder, "remote", "set-url", "origin", "git@example.com:renamed.git")
            assert all(knows(each, title) for each in clones for title in ("Walrus", "Narwhal"))

    def test_a_later_clone_does_not_join_one_that_has_its_own_origin(self, machine):
        remember(first := machine.repository("a", "git@example.com:template.git"))
        machine.git(first, "remote", "set-url", "origin", "git@example.com:a.git")
        assert knows(first) and not knows(machine.repository("b", "git@example.com:template.git"))


@pytest.mark.parametrize("hooks_run", [True, False])
def test_after_the_persons_cd_later_work_belongs_there(machine, repo, hooks_run):
    other, session = machine.repository("other"), machine.session(repo)
    remember(other, "Otter")
    session.ask("Paint the walrus")
    session.edit("walrus.py")
    if hooks_run:
        session.summarise(goal="Walrus")
    session.move(other)
    if hooks_run:
        assert "Otter" in session.prompt("Feed the narwhal").context
        session.call("mem_save", title="Narwhal", content=note("Narwhal"))
    else:
        session.ask("Feed the narwhal")
    session.edit("narwhal.py")
    for _ in range(2):  # and the same in another store
        machine.cli("backfill")
        here, there = machine.briefing(repo).lower(), machine.briefing(other).lower()
        assert "walrus" in here and "narwhal" not in here and "moved to another project" in here
        assert "narwhal.py" in there and "walrus" not in there and f"{other}/narwhal" not in there
        machine.cli("export", "--all", export := machine.root / "export.json")
        shutil.rmtree(machine.data)
        machine.cli("import", export)


def test_the_persons_cd_within_the_project_changes_nothing(machine, repo, session):
    session.work("Paint the walrus")
    (repo / "src").mkdir()
    session.move(repo / "src")
    session.work("Feed the narwhal")
    assert len(machine.json("sessions", cwd=repo)) == 1


def test_a_bare_layout_is_named_after_its_folder(machine, repo):
    machine.git(machine.root, "clone", "-q", "--bare", repo, bare := machine.root / "work/store/.bare")
    machine.git(bare, "worktree", "add", "-q", "../main", "main")
    remember(bare.parent / "main")
    assert [project["name"] for project in machine.json("projects")] == ["store"]


@pytest.mark.parametrize(
    ("place", "how"),
    [("shop-hotfix", "remove"), ("shop-worktrees/a1", "remove"), ("pager", "remove"), ("trees/a1", "delete")],
)
def test_backfill_of_a_removed_sibling_worktree(machine, repo, place, how):
    machine.git(repo, "worktree", "add", "-q", "-b", "fix/pager", tree := machine.root / place)
    session = machine.session(tree)
    session.ask("Paint the walrus", gitBranch="fix/pager")
    session.edit("paint.py")
    if how == "remove":
        machine.git(repo, "worktree", "remove", "--force", tree)
    else:
        shutil.rmtree(tree)
    machine.session(machine.root / "shop-api").ask("A repository of its own", gitBranch="main")
    machine.cli("backfill")
    assert "paint.py" in Store(tree).context()
    assert "paint.py" in machine.briefing(repo) and len(machine.json("projects")) == 2


@pytest.mark.parametrize("sign", [{"entrypoint": "claude-code-github-action"}, {"cwd": "/home/runner/work/shop/shop"}])
def test_backfill_of_a_ci_run(machine, repo, sign):
    machine.session(repo).ask("Review the change", **sign)
    machine.cli("backfill")
    assert [session["attended"] for session in machine.json("sessions", "--all")] == [False]


def test_clones_of_one_remote_stay_apart_once_split(machine):
    first, second = (machine.repository(name, "git@example.com:template.git") for name in "ab")
    remember(first)
    machine.cli("projects", "split", cwd=second)
    for folder in (first, second):
        machine.git(folder, "remote", "add", "upstream", "git@example.com:up.git")
        machine.briefing(folder)
    assert knows(first) and not knows(second)


def test_a_group_called_scm_is_not_bitbuckets(machine):
    remember(machine.repository("a", "https://code.example.com/acme/scm/tools/ci"))
    assert not knows(machine.repository("b", "https://code.example.com/other/scm/tools/ci"))


def test_a_deleted_repository_is_not_taken_for_its_neighbours_worktree(machine, repo):
    remember(admin := machine.repository("shop-admin"))
    machine.session(admin).ask("Feed the narwhal", gitBranch="feature")
    shutil.rmtree(admin)
    machine.cli("backfill")
    assert "narwhal" not in machine.briefing(repo)


def test_a_session_that_moved_is_exported_and_forgotten_as_such(machine, repo, session):
    session.work("Paint the walrus")
    session.move(other := machine.repository("other"))
    session.work("Feed the narwhal")
    machine.cli("export", export := machine.root / "export.json", cwd=repo)
    shutil.rmtree(machine.data)
    machine.cli("import", export)
    machine.cli("backfill")
    assert "narwhal" in machine.briefing(other) and "narwhal" not in machine.briefing(repo)
    machine.cli("forget", "--session", session.id, "--yes")
    assert machine.files_holding("walrus") == machine.files_holding("narwhal") == []


def test_a_name_in_the_environment_tells_apart_two_folders_that_take_turns_at_one_path(machine):
    (workspace := machine.root / "workspace").mkdir()
    for name in ("shop", "blog"):
        session = machine.session(workspace, ENGRAM_HOOKS_PROJECT=name)
        assert f"Nothing recent is remembered for {name}" in session.start().context
        session.call("mem_save", title="Signing", content=f"**What**: sign as the {name}", type="preference")
        session.work(f"Build the {name}")
    briefing = machine.session(workspace, ENGRAM_HOOKS_PROJECT="shop").start().context
    assert "Build the shop" in briefing and "sign as the shop" in briefing and "blog" not in briefing
    assert "Build the blog" in machine.cli("next", cwd=workspace, env={"ENGRAM_HOOKS_PROJECT": "blog"}).stdout
    assert "Build" not in machine.briefing(workspace)
