"""Finding a checkout, its identity and its position, and running git.

Every prompt needs the first three, so they are read from git's files. Anything else is a question for git itself, in
`git_queries.py`. Git is run so that it writes nothing, fetches nothing, and answers alike whatever the person has set.

Only commands that never take a lock belong here. `git diff` and `git stash show` are not among them: the first
rewrites the index even under `--no-optional-locks`. Callers use plumbing where there is some, since that ignores the
settings for display, and `-z`, which turns quoting off.
"""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from engram_hooks.files import listing
from engram_hooks.project import paths
from engram_hooks.store.sessions import Position
from engram_hooks.text.strings import printable

TRUNKS = ("", "main", "master", "develop", "dev", "trunk")

_MOST_LINKS = 5  # from one ref to another, as in git

# Seconds for all the calls of one hook, tool call or command.
WHILE_THE_PERSON_WAITS = 1.0
IN_THE_BACKGROUND = 4.0
_LONGEST_CALL = 10.0

_SETTINGS = (
    "core.fsmonitor=",  # it would start a daemon, or run the person's program
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "color.ui=never",
    "i18n.logOutputEncoding=UTF-8",
    "diff.relative=false",
    "grep.patternType=basic",
    "filter.lfs.process=",  # Git LFS writes under .git while it compares a file
    "filter.lfs.clean=",
    "filter.lfs.required=false",
)
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")  # containers pass `safe.directory` by the first
_OWN_VARIABLES = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # for a git that is too old for the variable above
    "GIT_TRACE2": "0",
    "GIT_TRACE2_EVENT": "0",
    "GIT_TRACE2_PERF": "0",
}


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
        name = output(checkout.root, "branch", "--show-current")
        commit = output(checkout.root, "rev-list", "-1", "--ignore-missing", "HEAD", "--")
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


def first_commit(checkout: Checkout) -> str | None:
    """Empty if there is no commit yet. None if git does not answer."""
    roots = output(checkout.root, "rev-list", "--max-parents=0", "--ignore-missing", "HEAD", "--")
    return None if roots is None else roots.rpartition("\n")[2]


def has_lasting_stamp(checkout: Checkout) -> bool:
    return os.path.exists(os.path.join(checkout.common_dir, "description"))


def birth(checkout: Checkout) -> str:
    """Names the repository's first recorded move, which survives a move to another disk. Not all keep that log."""
    first = _read(checkout.common_dir, "logs", "HEAD", limit=512).partition("\t")[0]
    return f"{zlib.crc32(os.fsencode(first)):08x}" if first else ""


class GitResult(NamedTuple):
    status: int | None  # None if git is missing, or took too long
    output: str = ""
    error: str = ""
    raw: bytes = b""  # the output as it came


class _TimeLimit:
    seconds_left = float("inf")


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """All calls to git inside share these seconds, so that a hung git is waited for once."""
    outer, _TimeLimit.seconds_left = _TimeLimit.seconds_left, seconds
    try:
        yield
    finally:
        _TimeLimit.seconds_left = outer


def can_wait_long() -> bool:
    return _TimeLimit.seconds_left > WHILE_THE_PERSON_WAITS


def output(root: str, *arguments: str, given: str = "") -> str | None:
    """None if git fails, is missing, or takes too long. `given` is its standard input."""
    reply = run(root, "--literal-pathspecs", *arguments, given=given)
    if reply.status != 0:
        return None
    return reply.output


def run(root: str, *arguments: str, given: str = "") -> GitResult:
    seconds = min(_LONGEST_CALL, _TimeLimit.seconds_left)
    if seconds <= 0:
        return GitResult(status=None)
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    began = time.monotonic()
    try:
        return _run(["git", "--no-pager", *settings, "-C", root, *arguments], os.fsencode(given), seconds)
    except (OSError, ValueError):
        return GitResult(status=None)
    finally:
        _TimeLimit.seconds_left -= time.monotonic() - began


def _run(command: list[str], given: bytes, seconds: float) -> GitResult:
    from subprocess import PIPE, Popen, TimeoutExpired

    class Git(Popen[bytes]):
        def wait(self, timeout: float | None = None) -> int:
            """Git has closed its output by now. With a timeout this would poll, and sleep between tries."""
            return super().wait()

    with Git(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=_environment()) as git:
        try:
            printed, error = git.communicate(given, timeout=seconds)
        except TimeoutExpired:
            git.kill()
            return GitResult(status=None)
    return GitResult(status=git.returncode, output=_text(printed), error=_text(error), raw=printed)


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape").rstrip("\n")


def _environment() -> dict[str, str]:
    """Without `GIT_DIR` and its kin, which would point git at another repository or index."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    return kept | _OWN_VARIABLES
