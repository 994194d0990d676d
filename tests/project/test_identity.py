import shutil

import pytest

from engram_hooks import Store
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
    assert knows(folder / "sub") and not knows(folder, "Narwhal")
    machine.git(folder, "init", "-q")
    assert knows(folder)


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
