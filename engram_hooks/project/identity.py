"""Which project a folder belongs to.

A folder offers aliases, and a project keeps all that it has been seen with. In order of trust:

    remote:  host and path of the remote, so ssh and https clones agree
    repo:    this very .git folder, whatever it has been renamed to
    path:    the main work tree, unless another repository has since taken its place
    birth:   the first reflog entry, once the project's old folders are gone
    name:    left by an import, and used up by the first folder of that name

Nothing is written to the repository.
"""

import os

from engram_hooks.errors import InvalidInput
from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import printable
from engram_hooks.store import projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project


def resolve(db: Database, folder: str) -> Project:
    """The folder's project, created on first sight."""
    if project := find(db, folder, learn=True):
        return project
    checkout = git.discover(folder)
    return _part(db, _learn(db, checkout, aliases(db, checkout)), checkout, folder)


def find(db: Database, folder: str, learn: bool = False) -> Project | None:
    """The folder's project, if it has one. It writes only with `learn`, to keep aliases that are new."""
    checkout = git.discover(folder)
    offered = aliases(db, checkout)
    project = _match(db, offered)
    if project is None:
        return None
    if learn and not set(offered.values()) <= set(projects.aliases(db, project.id)):
        project = _learn(db, checkout, offered)
    return _part(db, project, checkout, folder)


def unsaved(checkout: Checkout) -> Project:
    """A stand-in for a folder that is no project yet. No memory has its id."""
    return Project(id=0, uid="", name=os.path.basename(checkout.root), parent_id=None, subfolder=None, off=0)


def split(db: Database, folder: str, name: str | None) -> Project:
    """Make a subfolder, or a whole checkout that shares a project with others, a project of its own."""
    checkout = git.discover(folder)
    subfolder = _subfolder(checkout, folder)
    with db.write():
        whole = resolve(db, checkout.root)
        if subfolder == ".":
            path = _path_alias(git.main_root(checkout))
            own = aliases(db, checkout) if checkout.git_dir else {"path": path}
            if set(projects.folders(db, whole.id)) <= {git.main_root(checkout)}:
                raise InvalidInput(f"{checkout.root} is already a project of its own. Name a subfolder of it.")
            projects.remove_aliases(db, whole.id, own.values())
            project = projects.create(db, name or os.path.basename(checkout.root))
            projects.add_aliases(db, project.id, own.values())
            return project
        known = next((part for part in projects.parts(db, whole.id) if part.subfolder == subfolder), None)
        return known or projects.create(
            db, name or f"{whole.name}/{subfolder}", parent_id=whole.id, subfolder=subfolder
        )


def aliases(db: Database, checkout: Checkout) -> dict[str, str]:
    offered = {"path": _path_alias(git.main_root(checkout))}
    if checkout.git_dir:
        offered["repo"] = f"repo:{git.instance(checkout)}"
        if url := git.remote(checkout):
            offered["remote"] = _remote_alias(db, url, git.main_root(checkout))
        if birth := git.birth(checkout):
            offered["birth"] = f"birth:{birth}"
    else:
        # Outside git, a subfolder belongs to the nearest folder that already is a project.
        shared = ("/tmp", "/private/tmp", "/var/tmp")
        chain = [_path_alias(folder) for folder in git.upwards(checkout.root) if folder not in shared]
        offered["path"] = next((alias for alias in chain if _claims(db, alias, alias == chain[0])), offered["path"])
    return offered


def _claims(db: Database, alias: str, own: bool) -> bool:
    """A folder in which Claude Code was merely started once has no claim on what is below it."""
    return any(
        own or project.off or projects.has_memories(db, project.id) for project in projects.with_alias(db, alias)
    )


def name_alias(name: str) -> str:
    return f"name:{name.strip().casefold()}"


def _path_alias(folder: str) -> str:
    return f"path:{printable(folder)}"


def _remote_alias(db: Database, url: str, root: str) -> str:
    scheme, has_scheme, address = url.partition("://")
    after_host = "/"
    if not has_scheme:  # git@host:path, or a folder
        address, after_host = url, ":"
    if scheme == "file" or not (has_scheme or ":" in url.partition("/")[0][2:]):  # C: is a drive, not a host
        local = os.path.realpath(os.path.join(root, address))
        return "remote:" + printable(local.removesuffix(os.sep + ".git"))
    without_credentials = address.partition("?")[0].rpartition("@")[2]
    host, _, path = without_credentials.partition(after_host)
    alias = f"remote:{host.partition(':')[0].removeprefix('ssh.')}/{path.strip('/').removesuffix('.git')}"
    if projects.with_alias(db, alias.lower()):  # already clean, which spares each session start the redactor
        return alias.lower()
    return db.clean(alias).lower()


def _match(db: Database, offered: dict[str, str]) -> Project | None:
    remote = offered.get("remote", "")
    # A clone of a local repository, and that repository, are each known by the other's path.
    kin = [remote.replace("remote:", "path:", 1), offered["path"].replace("path:", "remote:", 1)]
    for alias in filter(None, [remote, offered.get("repo"), *kin]):
        if found := projects.with_alias(db, alias):
            return found[0]
    for project in reversed(projects.with_alias(db, offered["path"])):
        known = projects.aliases(db, project.id)
        if offered.get("birth") in known or not any(
            kind in offered and _has(known, kind) for kind in ("remote", "repo")
        ):
            return project
    for project in projects.with_alias(db, offered.get("birth", "")):
        if not any(map(os.path.exists, projects.folders(db, project.id))) and not remote:
            return project
    return next(iter(_waiting(db, offered)), None)


def _has(known: list[str], kind: str) -> bool:
    return any(alias.startswith(f"{kind}:") for alias in known)


def _waiting(db: Database, offered: dict[str, str]) -> list[Project]:
    names = [os.path.basename(offered[kind]) for kind in ("path", "remote") if kind in offered]
    return [project for name in dict.fromkeys(map(name_alias, names)) for project in projects.with_alias(db, name)]


def _learn(db: Database, checkout: Checkout, offered: dict[str, str]) -> Project:
    with db.write():
        project = _match(db, offered)  # again, now that the lock is held
        if project is None:
            parent, name = os.path.split(git.main_root(checkout))
            project = projects.create(db, name.removesuffix(".git"), os.path.basename(parent))
        # This repository was known before it had a remote, and a clone of it was opened first.
        for earlier in projects.with_alias(db, offered.get("repo", "")):
            if earlier.id != project.id and not _has(projects.aliases(db, earlier.id), "remote"):
                projects.merge(db, earlier, project)
        projects.remove_aliases(db, project.id, [a for a in projects.aliases(db, project.id) if a.startswith("name:")])
        projects.add_aliases(db, project.id, offered.values())
        return projects.get(db, project.id)


def _subfolder(checkout: Checkout, folder: str) -> str:
    return os.path.relpath(os.path.realpath(folder), checkout.root).replace(os.sep, "/")


def _part(db: Database, whole: Project, checkout: Checkout, folder: str) -> Project:
    inside = _subfolder(checkout, folder) + "/"
    return next((part for part in projects.parts(db, whole.id) if inside.startswith(f"{part.subfolder}/")), whole)


def work_tree(folder: str, cwd: str) -> Checkout:
    """Where a session that started in `folder` works now. It follows into a worktree, but no further."""
    start = git.discover(folder)
    if start.git_dir and cwd and cwd != folder and (current := git.discover(cwd)).common_dir == start.common_dir:
        return current
    return start
