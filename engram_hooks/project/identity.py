"""Which project a folder belongs to, by the names in `aliases.py`. Nothing is written to the repository.

Clones that share a project can go on to get origins of their own, as the clones of a template do.
A single new origin can also be a repository that was renamed, whose other clones will follow. So clones part only when
two of them have each taken a different one:

    a: template -> acme     the project learns `remote:acme`, and notes it as `adopted:acme`
    b: template -> globex   a has adopted another origin, so b leaves, with what was saved in it

If b is opened before a has been, a's origin is one that the project does not know, and that counts the same.
"""

import os
from collections.abc import Callable

from engram_hooks.errors import InvalidInput
from engram_hooks.project import aliases, git, paths
from engram_hooks.project.aliases import FolderAliases
from engram_hooks.project.git import Checkout
from engram_hooks.store import projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project


def resolve(db: Database, folder: str) -> Project:
    """The folder's project, created on first sight."""
    if project := find(db, folder, learn=True):
        return project
    checkout = git.discover(folder)
    whole = _learn(db, checkout, aliases_of(db, checkout))
    _learn_worktree(db, whole, checkout)
    return [*_parts(db, whole, checkout, folder), whole][0]


def find(db: Database, folder: str, learn: bool = False) -> Project | None:
    """The folder's project, if it has one. It writes only with `learn`, to keep aliases that are new."""
    return next(iter(lineage(db, folder, learn)), None)


def lineage(db: Database, folder: str, learn: bool = False) -> list[Project]:
    """The folder's project, and then those of the same checkout that contain it."""
    checkout = git.discover(folder)
    found = _older_than_the_repository(db, checkout, folder)
    if whole := _whole(db, checkout, learn):
        found += [*_parts(db, whole, checkout, folder), whole]
    return found


def _whole(db: Database, checkout: Checkout, learn: bool) -> Project | None:
    project = None
    if checkout.git_dir:
        project = next(iter(projects.with_alias(db, aliases.seen(checkout))), None)
    if project is None:
        current = aliases_of(db, checkout)
        project = _match(db, current)
        if project and learn and not set(aliases.every(current)) <= set(projects.aliases(db, project.id)):
            project = _learn(db, checkout, current)
    if project is None and not os.path.isdir(checkout.root):  # a worktree that was removed
        project = next(iter(projects.with_alias(db, aliases.worktree(checkout.root))), None)
    if project and learn:
        _learn_worktree(db, project, checkout)
    return project


def _older_than_the_repository(db: Database, checkout: Checkout, folder: str) -> list[Project]:
    """Plain folders that were projects before `git init` was run above them. They stay projects."""
    inside = [each for each in git.upwards(paths.real(folder)) if len(each) > len(checkout.root)]
    return [
        project
        for each in inside
        for project in projects.with_alias(db, aliases.path(each))
        if is_plain(db, project) and (project.off or projects.has_memories(db, project.id))
    ]


def is_plain(db: Database, project: Project) -> bool:
    """Whether it has never been seen with git."""
    known = projects.aliases(db, project.id)
    return not (project.parent_id or any(alias.startswith(("repo:", "remote:", "birth:")) for alias in known))


def folders(db: Database, project: Project) -> list[str]:
    """Those in which it has been opened, whether or not they still exist."""
    found = projects.folders(db, project.parent_id or project.id)
    if project.subfolder:
        return [f"{folder}/{project.subfolder}" for folder in found]
    return found


def above(db: Database, folder: str) -> list[int]:
    """The ids of the projects whose folders hold this one."""
    known = (alias for each in git.upwards(folder) for alias in (aliases.path(each), aliases.worktree(each)))
    return [project.id for alias in known for project in projects.with_alias(db, alias)]


def folder_in(checkout: Checkout, project: Project) -> str:
    """The project's own folder in that work tree."""
    return os.path.normpath(os.path.join(checkout.root, project.subfolder or ""))


def below(db: Database, project: Project, checkout: Checkout) -> dict[int, str]:
    """The folder of each other project that lies below the project's own, by its id. Empty for the home folder."""
    prefix = os.path.join(folder_in(checkout, project), "")
    if paths.holds_home(prefix):
        return {}
    parts = [folder_in(checkout, part) for part in projects.parts(db, project.parent_id or project.id)]
    inside = (each for each in [*projects.folders_under(db, prefix), *parts] if each.startswith(prefix))
    found = ((find(db, each), each) for each in inside if os.path.isdir(each))
    return {other.id: each for other, each in found if other and other.id != project.id}


def split(db: Database, folder: str, name: str | None) -> Project:
    """Make a subfolder, or a whole checkout that shares a project with others, a project of its own."""
    checkout = git.discover(folder)
    subfolder = _subfolder(checkout, folder)
    with db.write():
        before, whole = find(db, checkout.root), resolve(db, checkout.root)
        if subfolder == "." and before and before.id != whole.id:  # its new origin has just parted it
            if name:
                projects.rename(db, whole.id, name)
            return projects.get(db, whole.id)
        if subfolder == ".":
            return _split_checkout(db, whole, checkout, name)
        known = next((part for part in projects.parts(db, whole.id) if part.subfolder == subfolder), None)
        return known or projects.create(
            db, name or f"{whole.name}/{subfolder}", parent_id=whole.id, subfolder=subfolder
        )


def _split_checkout(db: Database, whole: Project, checkout: Checkout, name: str | None) -> Project:
    """A remote that the project's other clones still have stays with them."""
    others = [folder for folder in projects.folders(db, whole.id) if folder != git.main_root(checkout)]
    if not others:
        raise InvalidInput(f"{checkout.root} is already a project of its own. Name a subfolder of a repository.")
    shared = [remote for folder in others for remote in aliases.of_checkout(db, git.discover(folder)).remotes]
    current = aliases.of_checkout(db, checkout)
    own = [alias for alias in aliases.every(current) + aliases.apart(current) if alias not in shared]
    projects.remove_aliases(db, whole.id, own)
    project = projects.create(db, name or os.path.basename(checkout.root))
    projects.add_aliases(db, project.id, own)
    projects.add_pauses(db, project.id, projects.pauses_of(whole))
    return projects.get(db, project.id)


def aliases_of(db: Database, checkout: Checkout) -> FolderAliases:
    """A clone that was split from the others of its remote does not offer that remote."""
    current = aliases.of_checkout(db, checkout)
    if apart := _with_any(db, aliases.apart(current)):
        own = [each for each in current.remotes if projects.with_alias(db, each) in ([], apart)]
        return current._replace(remotes=own)
    return current


def _with_any(db: Database, current: list[str]) -> list[Project]:
    """Oldest first."""
    found = {project.id: project for alias in current for project in projects.with_alias(db, alias)}
    return [found[id] for id in sorted(found)]


def _match(db: Database, current: FolderAliases) -> Project | None:
    # A clone of a local repository, and that repository, are each known by the other's path.
    kin = [remote.replace("remote:", "path:", 1) for remote in current.remotes]
    kin.append(current.path.replace("path:", "remote:", 1))
    for trusted in (current.remotes, current.repos, kin):
        if found := _with_any(db, trusted):
            return found[0]
    if project := _at_the_path(db, current) or _renamed_while_off(db, current):
        return project
    for project in _with_any(db, current.births):
        if not any(map(os.path.exists, projects.folders(db, project.id))) and not current.remotes:
            return project
    names = [_folder_name(current.path.removeprefix("path:")), *map(os.path.basename, current.remotes[:1])]
    return next((project for name in names for project in projects.with_alias(db, aliases.name(name))), None)


def _at_the_path(db: Database, current: FolderAliases) -> Project | None:
    """Several folders can take turns at one path. One that shares an entry comes before one that had no entries."""
    found = []
    for project in reversed(projects.with_alias(db, current.path)):
        known = projects.aliases(db, project.id)
        by_entries = not current.repos or is_plain(db, project)
        if not (_is_another_repository(current, known) or (by_entries and _is_another_folder(current, known))):
            found.append((set(known).isdisjoint(current.entries or ()), project))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _renamed_while_off(db: Database, current: FolderAliases) -> Project | None:
    for project in projects.with_alias(db, current.inode):
        has_left = all(aliases.inode(folder) != current.inode for folder in projects.folders(db, project.id))
        if project.off and has_left and not _is_another_folder(current, projects.aliases(db, project.id)):
            return project
    return None


def _is_another_folder(current: FolderAliases, known: list[str]) -> bool:
    """It has none of the entries that the project's folder had, and is not that very folder with other files."""
    had = aliases.of_kind(known, "entry")
    if not had or current.entries is None or not set(had).isdisjoint(current.entries):
        return False
    return current.inode not in known or aliases.born(current.path.removeprefix("path:")) not in known


def note_entries(db: Database, project_id: int, found: list[str] | None) -> None:
    """Those of its folder, in place of those that it had."""
    had, kept = aliases.of_kind(projects.aliases(db, project_id), "entry"), aliases.kept_entries(found)
    if found is not None and sorted(had) != kept:
        with db.write():
            projects.remove_aliases(db, project_id, had)
            projects.add_aliases(db, project_id, kept)


def note_plain_folders(db: Database, project: Project) -> None:
    """For a project that is off, so that its folders are known after a rename even if they are never opened."""
    if project.off and not aliases.of_kind(projects.aliases(db, project.id), "inode"):
        for checkout in map(git.discover, projects.folders(db, project.id)):
            if not checkout.git_dir:
                _add_aliases(db, project, aliases.of_checkout(db, checkout))


def _add_aliases(db: Database, project: Project, current: FolderAliases) -> None:
    new = aliases.every(current)
    if current.inode and not set(projects.aliases(db, project.id)) >= {current.inode, current.path}:
        new += filter(None, [aliases.born(current.path.removeprefix("path:"))])
    projects.add_aliases(db, project.id, new)


def _is_another_repository(current: FolderAliases, known: list[str]) -> bool:
    """Whether the repository at a project's path has been replaced. No remote or stamp has matched."""
    if not current.repos or set(current.births) & set(known):
        return False
    had_a_stamp = bool(aliases.of_kind(known, "repo"))
    had_other_commits = bool(aliases.of_kind(known, "birth")) and any(alias.startswith("repo:") for alias in known)
    had_another_remote = bool(current.remotes and aliases.of_kind(known, "remote"))
    return had_a_stamp or had_other_commits or had_another_remote


def _folder_name(main_root: str) -> str:
    parent, name = os.path.split(main_root)
    if name == ".bare":
        return os.path.basename(parent)
    return name.removesuffix(".git")


def _learn(db: Database, checkout: Checkout, current: FolderAliases) -> Project:
    root = git.main_root(checkout)
    with db.write():
        project = _match(db, current)  # again, now that the lock is held
        if project is None:
            project = _create(db, root)
        elif _has_a_new_origin(db, project, current):
            project = _follow_new_origin(db, project, checkout, current, lambda: _create(db, root))
        for other in _with_any(db, current.remotes + current.repos):
            if other.id != project.id:
                _absorb(db, project, other, current)
        projects.remove_aliases(db, project.id, aliases.of_kind(projects.aliases(db, project.id), "name"))
        note_entries(db, project.id, current.entries)
        _add_aliases(db, project, current)
        return projects.get(db, project.id)


def _create(db: Database, root: str) -> Project:
    above = os.path.dirname(root.removesuffix(f"{os.sep}.bare"))
    return projects.create(db, _folder_name(root), os.path.basename(above))


def _absorb(db: Database, project: Project, other: Project, current: FolderAliases) -> None:
    """`other` has this remote under another spelling, or was this repository before it had this remote."""
    remotes = aliases.of_kind(projects.aliases(db, other.id), "remote")
    if not remotes or set(remotes) & set(current.remotes):
        projects.merge(db, other, project)
    else:  # its memories stay with its old remote, but the folder must not be turned back on
        projects.add_pauses(db, project.id, projects.pauses_of(other))


def _learn_worktree(db: Database, project: Project, checkout: Checkout) -> None:
    alias = aliases.worktree(checkout.root)
    if checkout.git_dir != checkout.common_dir and project not in (earlier := projects.with_alias(db, alias)):
        with db.write():
            for other in earlier:
                projects.remove_aliases(db, other.id, [alias])
            projects.add_aliases(db, project.id, [alias])


def _subfolder(checkout: Checkout, folder: str) -> str:
    return os.path.relpath(paths.real(folder), checkout.root).replace(os.sep, "/")


def _parts(db: Database, whole: Project, checkout: Checkout, folder: str) -> list[Project]:
    """Those that contain the folder, deepest first."""
    inside = _subfolder(checkout, folder) + "/"
    return [part for part in projects.parts(db, whole.id) if inside.startswith(f"{part.subfolder}/")]


def work_tree(folder: str, cwd: str) -> Checkout:
    """Where a session that started in `folder` works now. It follows into a worktree, but no further."""
    start = git.discover(folder)
    if start.git_dir and cwd and cwd != folder and (current := git.discover(cwd)).common_dir == start.common_dir:
        return current
    return start


def _has_a_new_origin(db: Database, project: Project, current: FolderAliases) -> bool:
    """Whether a clone of the project's has left its remotes for one that the project has never had."""
    known = projects.aliases(db, project.id)
    remotes = set(aliases.of_kind(known, "remote"))
    is_its_clone = not set(known).isdisjoint(current.repos)
    return is_its_clone and bool(remotes and current.remotes) and remotes.isdisjoint(current.remotes)


def _follow_new_origin(
    db: Database, project: Project, checkout: Checkout, current: FolderAliases, create: Callable[[], Project]
) -> Project:
    """The clone's project from now on. The caller holds the lock."""
    known, others = set(projects.aliases(db, project.id)), _remotes_of_other_clones(db, project, checkout)
    changed = [remotes for remotes in others if known.isdisjoint(remotes) or known & set(aliases.adopted(remotes))]
    if any(set(remotes).isdisjoint(current.remotes) for remotes in changed):
        own = create()
        worktrees = git.worktrees(checkout)
        projects.remove_aliases(db, project.id, [*aliases.every(current), *map(aliases.worktree, worktrees)])
        projects.add_pauses(db, own.id, projects.pauses_of(project))
        projects.move_work(db, project, own, [git.main_root(checkout), *worktrees])
        project = own
    elif not projects.pauses_of(project):  # so the next clone of the template is a new project
        in_use = {remote for remotes in others for remote in remotes}
        projects.remove_aliases(db, project.id, set(aliases.of_kind(list(known), "remote")) - in_use)
    projects.add_aliases(db, project.id, aliases.adopted(current.remotes))
    return project


def _remotes_of_other_clones(db: Database, project: Project, checkout: Checkout) -> list[list[str]]:
    known = set(projects.aliases(db, project.id))
    found = (git.discover(folder) for folder in projects.folders(db, project.id))
    offers = (aliases.of_checkout(db, other) for other in found if other.common_dir != checkout.common_dir)
    return [current.remotes for current in offers if current.remotes and not known.isdisjoint(current.repos)]
