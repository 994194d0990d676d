"""What we need to know of a git checkout, read from its files: spawning git would show in every hook."""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from engram_hooks.files import listing
from engram_hooks.project import paths
from engram_hooks.values import Value

TRUNKS = ("", "main", "master", "develop", "trunk")
_LONGEST_WAIT = 1.0  # seconds
_MOST_LOG_READ = 1 << 15


class Checkout(Value):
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
    home = os.path.join(paths.real(os.path.expanduser("~")), "")
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) != chain[-1] and not home.startswith(os.path.join(parent, "")):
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


def position(checkout: Checkout) -> tuple[str, str]:
    """The branch and the commit. Either can be empty."""
    if not checkout.git_dir:
        return "", ""
    head = _read(checkout.git_dir, "HEAD")
    if not head.startswith("ref: "):
        return "", head
    ref = head.removeprefix("ref: ")
    if ref == "refs/heads/.invalid":  # the reftable format, which only git reads
        return run(checkout.root, "branch", "--show-current") or "", run(checkout.root, "rev-parse", "HEAD") or ""
    return ref.removeprefix("refs/heads/"), _commit_at(checkout, ref)


def tip(checkout: Checkout, branch: str) -> str:
    """The branch's commit. Empty if there is no such branch."""
    return _commit_at(checkout, f"refs/heads/{branch}")


def is_gone(checkout: Checkout, branch: str) -> bool:
    """False in the reftable format too, where only git can tell."""
    return not tip(checkout, branch) and not os.path.isdir(os.path.join(checkout.common_dir, "reftable"))


def _commit_at(checkout: Checkout, ref: str) -> str:
    if loose := _read(checkout.common_dir, ref):
        return loose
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


def knows_branch(checkout: Checkout, branch: str) -> bool:
    """Whether it has this branch, or has merged it."""
    return bool(tip(checkout, branch)) or f"\tmerge {branch}:" in _read(checkout.common_dir, "logs", "HEAD")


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
    """Names the repository's first recorded move, which survives a move to another disk."""
    first = _read(checkout.common_dir, "logs", "HEAD", limit=512).partition("\t")[0]
    return f"{zlib.crc32(os.fsencode(first)):08x}" if first else ""


def stashed_at(checkout: Checkout) -> float:
    """When the stash last changed. 0 if it is empty."""
    return _modified_at(checkout.common_dir, "logs", "refs", "stash")


def head_moved_at(checkout: Checkout) -> float:
    """When HEAD last moved in this work tree. 0 if HEAD has no log that is a file."""
    if not checkout.git_dir:
        return 0.0
    return _modified_at(checkout.git_dir, "logs", "HEAD")


def _modified_at(*path: str) -> float:
    try:
        return os.path.getmtime(os.path.join(*path))
    except OSError:
        return 0.0


def moves_since(checkout: Checkout, offset: int) -> tuple[list[str], int]:
    """The latest lines that HEAD's log has gained after `offset`, and the offset of its end."""
    if not checkout.git_dir:
        return [], offset
    try:
        with open(os.path.join(checkout.git_dir, "logs", "HEAD"), "rb") as file:
            size = file.seek(0, os.SEEK_END)
            start = offset if offset <= size else 0  # git has pruned the log
            file.seek(max(start, size - _MOST_LOG_READ))
            return file.read().decode(errors="replace").splitlines(), size
    except OSError:
        return [], offset


def has_just_changed_commit(checkout: Checkout) -> bool:
    """Whether HEAD's latest move was to another commit. A new branch and a stash are logged as moves too."""
    lines, _ = moves_since(checkout, 0)
    if not lines:
        return False
    old, _, rest = lines[-1].partition(" ")
    return not rest.startswith(old)


def ignores(checkout: Checkout, path: str) -> bool:
    return bool(run(checkout.root, "--no-literal-pathspecs", "check-ignore", "--", os.path.realpath(path)))


class _Patience:
    seconds_left = float("inf")


@contextmanager
def one_deadline() -> Iterator[None]:
    """For a hook or a tool call: all its calls to git share one allowance, so that a hung git is waited for once."""
    outer, _Patience.seconds_left = _Patience.seconds_left, _LONGEST_WAIT
    try:
        yield
    finally:
        _Patience.seconds_left = outer


def run(root: str, *arguments: str, seconds: float = _LONGEST_WAIT) -> str | None:
    """Git's answer, or None when it has none."""
    seconds = min(seconds, _Patience.seconds_left)
    if seconds <= 0:
        return None
    import subprocess

    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=", "-C", root, *arguments]
    began = time.monotonic()
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    finally:
        _Patience.seconds_left -= time.monotonic() - began
    return os.fsdecode(done.stdout).rstrip("\n")
