"""Clones that share a project, and that go on to get origins of their own, as the clones of a template do.

A single new origin can also be a repository that was renamed, whose other clones will follow. So clones part only when
two of them have each taken a different one:

    a: template -> acme     the project learns `remote:acme`, and notes it as `adopted:acme`
    b: template -> globex   a has adopted another origin, so b leaves, with what was saved in it

If b is opened before a has been, a's origin is one that the project does not know, and that counts the same.
"""

from collections.abc import Callable

from engram_hooks.project import aliases, git
from engram_hooks.project.aliases import Offer
from engram_hooks.project.git import Checkout
from engram_hooks.store import projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project


def has_a_new_origin(db: Database, project: Project, offered: Offer) -> bool:
    """Whether a clone of the project's has left its remotes for one that the project has never had."""
    known = projects.aliases(db, project.id)
    remotes = set(aliases.of_kind(known, "remote"))
    is_its_clone = not set(known).isdisjoint(offered.repos)
    return is_its_clone and bool(remotes and offered.remotes) and remotes.isdisjoint(offered.remotes)


def follow_new_origin(
    db: Database, project: Project, checkout: Checkout, offered: Offer, create: Callable[[], Project]
) -> Project:
    """The clone's project from now on. The caller holds the lock."""
    known, others = set(projects.aliases(db, project.id)), _remotes_of_other_clones(db, project, checkout)
    changed = [remotes for remotes in others if known.isdisjoint(remotes) or known & set(aliases.adopted(remotes))]
    if any(set(remotes).isdisjoint(offered.remotes) for remotes in changed):
        own = create()
        worktrees = git.worktrees(checkout)
        projects.remove_aliases(db, project.id, [*aliases.every(offered), *map(aliases.worktree, worktrees)])
        projects.add_pauses(db, own.id, projects.pauses_of(project))
        projects.move_work(db, project, own, [git.main_root(checkout), *worktrees])
        project = own
    elif not projects.pauses_of(project):  # so the next clone of the template is a new project
        in_use = {remote for remotes in others for remote in remotes}
        projects.remove_aliases(db, project.id, set(aliases.of_kind(list(known), "remote")) - in_use)
    projects.add_aliases(db, project.id, aliases.adopted(offered.remotes))
    return project


def _remotes_of_other_clones(db: Database, project: Project, checkout: Checkout) -> list[list[str]]:
    known = set(projects.aliases(db, project.id))
    found = (git.discover(folder) for folder in projects.folders(db, project.id))
    offers = (aliases.offer(db, other) for other in found if other.common_dir != checkout.common_dir)
    return [offered.remotes for offered in offers if offered.remotes and not known.isdisjoint(offered.repos)]
