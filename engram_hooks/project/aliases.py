"""The names by which a folder can be recognised. A project keeps all that it has been seen with.

seen:      a digest of the next four, so that git is asked only when something is new
remote:    host and path of the remote, so that ssh and https clones agree
repo:      this very .git folder, whatever it has been renamed to
path:      the main work tree, unless another repository has since taken its place
entry:     a checksum of a name in that folder. A folder at that path with none of these is another folder
inode:     a folder outside git. The number is reused, so by itself it proves nothing
born:      that inode and when it was made, which is this very folder, where the system can tell
birth:     the first reflog entry; in a repository with no reflog file or no `description`, the first commit
worktree:  a linked worktree, for when it has been removed
adopted:   a remote that a clone took in place of the one that it was cloned from
apart:     a .git folder that was split from the other clones of its remote
name:      left by an import, and used up by the first folder of that name
uid:       a project that was merged into this one
"""

import os
import zlib
from contextlib import suppress
from typing import NamedTuple

from engram_hooks.project import git, remotes
from engram_hooks.project.git import Checkout
from engram_hooks.store.database import Database
from engram_hooks.text.strings import printable

LOCAL = ("seen:", "repo:", "apart:", "entry:", "inode:", "born:")  # these mean nothing on another machine
_MOST_ENTRIES_KEPT = 40


class FolderAliases(NamedTuple):
    """The aliases that a checkout has now."""

    path: str
    remotes: list[str]
    repos: list[str]
    births: list[str]
    entries: list[str] | None = None  # None if the folder is not there
    inode: str = ""
    seen: str = ""  # empty outside git, before the first commit, and when git could not be asked


def path(folder: str) -> str:
    return f"path:{printable(folder)}"


def has_a_remote_named(known: list[str], name: str) -> bool:
    """By the end of its path, as `shop` or `acme/shop`."""
    return any(remote.casefold().endswith(f"/{name.casefold()}") for remote in of_kind(known, "remote"))


def worktree(folder: str) -> str:
    return f"worktree:{printable(folder)}"


def inode(folder: str) -> str:
    """Empty if the folder is not there. A device's number can change at each boot, so it is left out."""
    try:
        return f"inode:{os.stat(folder).st_ino}"
    except (OSError, ValueError):
        return ""


def born(folder: str) -> str:
    """Empty if it cannot be told. On Linux, Python has no call for a folder's birth."""
    import subprocess

    with suppress(OSError, ValueError, subprocess.SubprocessError):
        status = os.stat(folder)
        birth = getattr(status, "st_birthtime", None)
        if birth is None:
            done = subprocess.run(["stat", "-c", "%.9W", "--", folder], capture_output=True, timeout=1, check=True)
            birth = float(done.stdout.replace(b",", b"."))
        if birth:
            return f"born:{status.st_ino}:{birth}"
    return ""


def entries(folder: str) -> list[str] | None:
    """Without hidden ones, which tools put in any folder."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return None
    return sorted(f"entry:{zlib.crc32(os.fsencode(name)):08x}" for name in names if not name.startswith("."))


def kept_entries(found: list[str] | None) -> list[str]:
    return (found or [])[:_MOST_ENTRIES_KEPT]


def adopted(remotes: list[str]) -> list[str]:
    return [remote.replace("remote:", "adopted:", 1) for remote in remotes]


def apart(current: FolderAliases) -> list[str]:
    return [repo.replace("repo:", "apart:", 1) for repo in current.repos]


def name(text: str) -> str:
    return f"name:{text.strip().casefold()}"


def seen(checkout: Checkout) -> str:
    stamps = git.stamps(checkout)
    facts = [git.main_root(checkout), git.birth(checkout) or "no log", *stamps, *git.remote_settings(checkout)]
    return f"seen:{''.join(stamps[:1])}:{zlib.crc32(ascii(facts).encode()):08x}"


def of_checkout(db: Database, checkout: Checkout) -> FolderAliases:
    root = git.main_root(checkout)
    found = FolderAliases(path=path(root), remotes=[], repos=[], births=[], entries=entries(root))
    if not checkout.git_dir:
        return found._replace(inode=inode(checkout.root))
    logged, first_commit = git.birth(checkout), None
    if not (logged and git.has_lasting_stamp(checkout)):
        first_commit = git.first_commit(checkout)
    names = _remote_names(checkout)
    is_known = names is not None and first_commit != ""  # no file that `seen` covers need change at the first commit
    return found._replace(
        remotes=[_remote(db, each) for each in names or ()],
        repos=[f"repo:{stamp}" for stamp in git.stamps(checkout)],
        births=[f"birth:{birth}" for birth in (logged, first_commit) if birth],
        seen=seen(checkout) if is_known else "",
    )


def _remote_names(checkout: Checkout) -> list[str] | None:
    if not git.remote_settings(checkout):
        return []

    return remotes.names(checkout)


def _remote(db: Database, remote: str) -> str:
    if os.path.isabs(remote):
        return f"remote:{printable(remote)}"
    return db.clean(f"remote:{remote}").lower()


def every(current: FolderAliases) -> list[str]:
    found = [current.path, *current.remotes, *current.repos, *current.births, current.inode, current.seen]
    return [*filter(None, found), *kept_entries(current.entries)]


def of_kind(known: list[str], kind: str) -> list[str]:
    return [each for each in known if each.startswith(f"{kind}:")]
