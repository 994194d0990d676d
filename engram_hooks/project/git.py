"""Finding a checkout, its identity and its position. Every prompt needs these, so they are read from git's files.

Anything else is a question for git itself, in `git_queries.py`.
"""

import os
import zlib
from contextlib import suppress
from typing import NamedTuple

from engram_hooks.files import listing
from engram_hooks.project import git_process, paths
from engram_hooks.protocol.text import printable
from engram_hooks.store.sessions import Position

TRUNKS = ("", "main", "master", "develop", "dev", "trunk")

_MOST_LINKS = 5  # from one ref to another, as in git


class Checkout(NamedTuple):
    root: str
    git_dir: str = ""  # empty outside git
    common_dir: str = ""  # shared by all of a repository's worktrees


def _read(*parts: str, limit: int = 1 << 20) -> str:
    try:
        with open(os.path.join(*parts), "rb") as file:
            return os.fsdecode(file.read(limit)).strip()
    except (OSError, ValueError):
        return ""


def upwards(folder: str) -> list[str]:
    """The folder, then its ancestors. Home and what holds it are left out: not all that is below is one project."""
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) != chain[-1] and not paths.holds_home(parent):
        chain.append(parent)
    return chain


def discover(folder: str) -> Checkout:
    folder = paths.real(folder)
    for root in upwards(folder):
        git_dir = os.path.join(root, ".git")
        if os.path.isfile(git_dir):
            git_dir = paths.real(os.path.join(root, _read(git_dir).removeprefix("gitdir: ")))
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            common = os.path.realpath(os.path.join(git_dir, _read(git_dir, "commondir")))
            return Checkout(root=root, git_dir=git_dir, common_dir=common)
    return Checkout(root=folder)


def main_root(checkout: Checkout) -> str:
    """The main work tree's folder, from any of the repository's."""
    if os.path.basename(checkout.common_dir) == ".git":
        return os.path.dirname(checkout.common_dir)
    if checkout.git_dir == checkout.common_dir:
        return checkout.root
    return checkout.common_dir  # a worktree of a bare repository


def position(checkout: Checkout) -> Position | None:
    """The branch is in printable form. It and the commit can be empty. None if only git knows, and does not say."""
    if not checkout.git_dir:
        return Position(root=checkout.root)
    head = _read(checkout.git_dir, "HEAD")
    ref = ""
    if head == "ref: refs/heads/.invalid":  # the reftable format, which only git reads
        name = git_process.output(checkout.root, "branch", "--show-current")
        commit = git_process.output(checkout.root, "rev-list", "-1", "--ignore-missing", "HEAD", "--")
        if name is None or commit is None:
            return None
        ref, head = name, commit
    elif head.startswith("ref: "):
        ref = _followed(checkout, head.removeprefix("ref: "))
        head = _commit_at(checkout, ref)
    name = (ref or _being_rebased(checkout)).removeprefix("refs/heads/")
    return Position(root=checkout.root, branch=printable(name), head=head)


def is_same_commit(one: str, other: str) -> bool:
    """A hash from a transcript is abbreviated. An empty hash is that of a branch with no commit."""
    shorter, longer = sorted([one, other], key=len)
    return shorter == longer or (bool(shorter) and longer.startswith(shorter))


def branch(checkout: Checkout) -> str:
    """Empty on no branch, or if that is unknown."""
    found = position(checkout)
    return found.branch if found else ""


def _being_rebased(checkout: Checkout) -> str:
    """A rebase detaches HEAD, but the work is still the branch's."""
    names = (_read(checkout.git_dir, folder, "head-name") for folder in ("rebase-merge", "rebase-apply"))
    return next((name for name in names if name.startswith("refs/heads/")), "")


def _followed(checkout: Checkout, ref: str) -> str:
    """A branch can be another name for a branch, as `master` for `main`. Git then says that it is on the latter."""
    for _ in range(_MOST_LINKS):
        content = _read(checkout.common_dir, ref)
        if not content.startswith("ref: "):
            break
        ref = content.removeprefix("ref: ")
    return ref


def _commit_at(checkout: Checkout, ref: str) -> str:
    if loose := _read(checkout.common_dir, ref):
        return "" if loose.startswith("ref: ") else loose  # a loop of links
    before, found, _ = (_read(checkout.common_dir, "packed-refs", limit=-1) + "\n").partition(f" {ref}\n")
    if not found:
        return ""
    return before.rpartition("\n")[2]


def remote_settings(checkout: Checkout) -> list[str]:
    """The lines of the repository's config that could bear on its remotes. Only git can say what they mean."""
    lines = _read(checkout.common_dir, "config").splitlines()
    return [line for line in lines if any(word in line.lower() for word in ("[remote", "url", "insteadof", "path"))]


def worktrees(checkout: Checkout) -> list[str]:
    """The folders of the repository's linked worktrees, including deleted ones that git has not pruned."""
    entries = listing(os.path.join(checkout.common_dir, "worktrees"))
    return [os.path.dirname(os.path.normpath(os.path.join(entry, _read(entry, "gitdir")))) for entry in entries]


def stamps(checkout: Checkout) -> list[str]:
    """Names for this very `.git`, through any rename. An inode alone would be reused after a deletion.

    Git never touches `description` again. Without it, two folders that seldom change stand in.
    """
    inode = os.stat(checkout.common_dir).st_ino
    found = []
    for name in ("description", "objects/info", "refs/tags"):
        with suppress(OSError):
            found.append(f"{inode}:{os.stat(os.path.join(checkout.common_dir, name)).st_mtime_ns}")
            if name == "description":
                break
    return found


def has_lasting_stamp(checkout: Checkout) -> bool:
    return os.path.exists(os.path.join(checkout.common_dir, "description"))


def birth(checkout: Checkout) -> str:
    """Names the repository's first recorded move, which survives a move to another disk. Not all keep that log."""
    first = _read(checkout.common_dir, "logs", "HEAD", limit=512).partition("\t")[0]
    return f"{zlib.crc32(os.fsencode(first)):08x}" if first else ""
