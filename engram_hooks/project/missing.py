"""Folders that are no longer there: a worktree that was removed, or a plain folder that was renamed or replaced."""

import json
import os
import re

from engram_hooks.files import listing
from engram_hooks.project import aliases, git, identity
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import memories, projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project

_WORKTREES_FOLDER = r"(.+)[-_.](?:worktrees?|trees|wt)"  # shop-worktrees/ holds those of shop/
_LEVELS_SEARCHED = 3


def repository_of(db: Database, folder: str, branch: str) -> str:
    """For a removed worktree, or a folder in one, the repository's own folder. Otherwise the folder itself."""
    if os.path.isdir(folder) or git.discover(folder).git_dir:
        return folder
    chain = git.upwards(folder)
    for each in chain:
        if any(not identity.is_plain(db, own) for own in projects.with_alias(db, aliases.path(each))):
            return each  # a repository of its own, which was deleted
    for project in (project for each in chain for project in projects.with_alias(db, aliases.worktree(each))):
        if known := projects.folders(db, project.id):
            return next(filter(os.path.isdir, known), known[0])
    nearby = _repositories_near(folder)
    for checkout in nearby:
        if set(git.worktrees(checkout)) & set(chain):
            return checkout.root
    for each in chain[1:]:
        if named := re.fullmatch(_WORKTREES_FOLDER, each):
            return named[1]
    if likely := [checkout.root for checkout in nearby if _is_named_after(checkout, chain, branch)]:
        return max(likely, key=len)
    if branch in git.TRUNKS:
        return folder
    having = {checkout.root for checkout in nearby if GitQueries(checkout).has_known_branch(branch)}
    return having.pop() if len(having) == 1 else folder


def _repositories_near(folder: str) -> list[Checkout]:
    found: list[str] = []
    for _ in range(_LEVELS_SEARCHED):
        folder = os.path.dirname(folder)
        found += [each for each in listing(folder) if os.path.isdir(os.path.join(each, ".git"))]
    return [git.discover(each) for each in found]


def _is_named_after(checkout: Checkout, chain: list[str], branch: str) -> bool:
    """As shop-hotfix is after shop. On a trunk branch it was more likely a repository of its own."""
    for folder in chain:
        if folder.startswith(tuple(checkout.root + sign for sign in "-_.")) and not os.path.isdir(folder):
            suffix = folder[len(checkout.root) + 1 :]
            return branch not in git.TRUNKS or bool(GitQueries(checkout).has_known_branch(suffix))
    return False


def orphan_for(db: Database, folder: str) -> Project | None:
    """A project that may be this plain folder's, from before it was renamed, moved or made anew."""
    replaced = projects.with_alias(db, aliases.path(folder))
    if earlier := [project for project in replaced if projects.has_memories(db, project.id)]:
        return earlier[-1]
    parent, name = os.path.split(folder)
    orphans = []
    for other in projects.every(db):
        old = projects.folders(db, other.id)
        is_near = any(os.path.dirname(each) == parent or os.path.basename(each) == name for each in old)
        is_orphan = is_near and not any(map(os.path.exists, old)) and identity.is_plain(db, other)
        if is_orphan and (latest := memories.newest(db, other.id)) and _may_be_in(latest, folder):
            orphans.append((latest[0].updated_at, other))
    return max(orphans, key=lambda pair: pair[0])[1] if orphans else None


def _may_be_in(latest: list[memories.Memory], folder: str) -> bool:
    """False if the memories name files, and none of those is in the folder."""
    names = [name for memory in latest for name in json.loads(memory.files)]
    return not names or any(os.path.exists(os.path.join(folder, name)) for name in names)
