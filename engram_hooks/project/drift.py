"""Noticing that the repository has moved on from a memory.

A memory keeps a fingerprint of the content of each file that it names. Content, not modification
time, so that a checkout back and forth raises no alarm.
"""

import json
import os
import re
import stat
import zlib
from collections.abc import Iterable

from engram_hooks.project import git, paths
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session

_MOST_FILES = 60
_MOST_CANDIDATES = 400
_HASHED_BYTES = 1 << 20
_MOST_REMARKED = 6
_LONGEST_NAME = 300
_CLOCK_SLACK = 2  # seconds
_GIT_TICK = 1
_UNKNOWN = "?"  # it had changed again before we could look


def named_files(text: str, root: str, folder: str = "") -> str:
    """Fingerprints, as JSON, of the files in `root` that `text` names, from there or from `folder`."""
    found: dict[str, str] = {}
    inside = os.path.join(root, "")
    for name in _candidates(text):
        for base in dict.fromkeys(filter(None, [root, folder])):
            path = os.path.normpath(os.path.join(base, name))
            if not (path.startswith(inside) or os.path.isabs(name)) or not os.path.isfile(path):
                continue
            if not path.startswith(inside):
                path = paths.real(path)  # perhaps the project's, through a symlink or in another case
            if path.startswith(inside) and (mark := fingerprint(path)):
                found[os.path.relpath(path, root).replace(os.sep, "/")] = mark
                break
        if len(found) == _MOST_FILES:
            break
    return json.dumps(found)


def _candidates(text: str) -> list[str]:
    text = text.replace("\\", "/")
    # A name with spaces is found when it is quoted, or is a whole item of a list.
    phrases = re.split(r"[`\"\n,;]|\*\*:?| [-—–] |: ", text)
    spaced = [phrase.strip(" -*") for phrase in phrases if "." in phrase[-6:] and phrase.count(" ") < 6]
    words = [word.rstrip(".") for word in re.findall(r"[\w./@+~-]+", text)]
    likely = [word for word in words if "." in word or "/" in word or word.endswith("file") or word.isupper()]
    routes = [word.strip("`'\",.;:") for word in text.split() if "/" in word and ("[" in word or "(" in word)]
    return [name for name in dict.fromkeys(likely + spaced + routes) if 1 < len(name) < _LONGEST_NAME][
        :_MOST_CANDIDATES
    ]


def changed_files(paths: Iterable[str], known: dict[str, str], checkout: Checkout, seen_at: float | None) -> str:
    """Fingerprints of the files that a session changed. `seen_at` is its last sign of life, if it is over."""
    found, queries = {}, GitQueries(checkout)
    for name in list(paths)[-_MOST_FILES:]:
        path = os.path.join(checkout.root, name)
        if name in known:
            found[name] = known[name]
        elif not os.path.isabs(name) and os.path.isdir(checkout.root):
            mark = fingerprint(path)
            if mark and seen_at and _was_edited_after(seen_at, path, queries):
                mark = _UNKNOWN
            if mark or seen_at:  # a running session knows what it removed
                found[name] = mark or _UNKNOWN
    return json.dumps(found)


def _was_edited_after(moment: float, path: str, queries: GitQueries) -> bool:
    """A checkout that rewrote the file is no edit."""
    modified_at = os.path.getmtime(path)
    if modified_at <= moment + _CLOCK_SLACK:
        return False
    return queries.last_move is None or modified_at > queries.last_move.at + _GIT_TICK


def is_as_left(path: str, edited_at: float, mark: str) -> bool:
    """Whether the file has not been written since an edit, or has the content that the edit gave it."""
    try:
        return os.lstat(path).st_mtime <= edited_at or (bool(mark) and fingerprint(path) == mark)
    except (OSError, ValueError):
        return False


def fingerprint(path: str) -> str:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return ""
        with open(path, "rb", buffering=0) as file:
            data = file.read(min(status.st_size, _HASHED_BYTES))
    except (OSError, ValueError):
        return ""
    return _fingerprint_of(data, status.st_size)


def _fingerprint_of(data: bytes, size: int) -> str:
    # Git may check the same text out with other line endings.
    checksum = zlib.crc32(data[:_HASHED_BYTES].replace(b"\r\n", b"\n"))
    if size > _HASHED_BYTES:
        return f"{checksum:08x}+{size}"
    return f"{checksum:08x}"


def of_files(memory: Memory, checkout: Checkout) -> dict[str, str]:
    """`changed` or `gone` for each of the memory's files that is not as it was."""
    recorded: dict[str, str] = json.loads(memory.files)
    safe = (name for name in recorded if not os.path.isabs(name) and ".." not in name.split("/"))
    root = _root_of_files(memory, checkout)
    now = {name: fingerprint(os.path.join(root, name)) for name in safe}
    drifted = {name: "changed" if mark else "gone" for name, mark in now.items() if mark != recorded[name]}
    if drifted and memory.root and memory.root != root and checkout.git_dir:
        for name in _only_uncommitted(list(drifted), recorded, memory.root, checkout):
            del drifted[name]
    return drifted


def of_files_anywhere(db: Database, memory: Memory, queries: GitQueries) -> dict[str, str]:
    """As `of_files`, but on another branch than the memory's, without the files that only differ between the two."""
    drifted = of_files(memory, queries.checkout)
    if not drifted:
        return drifted
    session = sessions.find(db, memory.session_id or "")  # a note that was saved by hand has none
    if session and session.branch == git.branch(queries.checkout):
        return drifted
    commits = queries.commits_since(memory.updated_at, list(drifted), known=session.head if session else "")
    if commits is None or queries.uncommitted is None:
        return drifted
    recorded, changed = json.loads(memory.files), {}
    for name, state in drifted.items():
        latest = next((commit.blobs[name] for commit in commits if name in commit.blobs), None)
        content = latest and queries.content_of(latest)
        is_committed_as_it_was = isinstance(content, bytes) and _fingerprint_of(content, len(content)) == recorded[name]
        if name in queries.uncommitted or (latest and not is_committed_as_it_was):
            changed[name] = state
    return changed


def _root_of_files(memory: Memory, checkout: Checkout) -> str:
    """Outside git, paths start from wherever the session did, which can be above or below this session's folder."""
    theirs, ours = os.path.join(memory.root, ""), os.path.join(checkout.root, "")
    is_nested = theirs != ours and (theirs.startswith(ours) or ours.startswith(theirs))
    if is_nested and os.path.isdir(memory.root) and not os.path.exists(os.path.join(memory.root, ".git")):
        return memory.root
    return checkout.root


def _only_uncommitted(names: list[str], recorded: dict[str, str], root: str, here: Checkout) -> list[str]:
    """Files that differ here only because the other work tree, at the same commit, has not committed them."""
    intact = [name for name in names if fingerprint(os.path.join(root, name)) == recorded[name]]
    if not intact:
        return []
    theirs, ours = git.position(git.discover(root)), git.position(here)
    if theirs is None or ours is None or theirs[1] != ours[1]:
        return []
    touched = GitQueries(here).uncommitted
    if touched is None:
        return []
    return [name for name in intact if name not in touched]


def mark(text: str, drifted: dict[str, str]) -> str:
    """The text, with a remark at the end of each line that names a drifted file."""
    if not drifted:
        return text
    lines = []
    for line in text.split("\n"):
        named = {name: state for name, state in drifted.items() if _names(line, name)}
        lines.append(line + remark(named))
    return "\n".join(lines)


def _names(line: str, path: str) -> bool:
    """Whether the line has the path: whole, absolute, or its end as seen from a subfolder."""
    name = path.rpartition("/")[2]
    if name not in line:
        return False
    line = line.replace("\\", "/")
    if " " in path or "[" in path or "(" in path:
        return path in line
    words = (word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@+~-]+", line))
    return any(f"/{path}".endswith(f"/{word}") or (word[:1] == "/" and word.endswith(f"/{path}")) for word in words)


def remark(drifted: dict[str, str]) -> str:
    if not drifted:
        return ""
    listed = [f"{name} {state}" for name, state in drifted.items()][:_MOST_REMARKED]
    if len(drifted) > _MOST_REMARKED:
        listed.append(f"and {len(drifted) - _MOST_REMARKED} more")
    return f" [since then: {', '.join(listed)}]"


def of_position(session: Session, checkout: Checkout) -> str:
    """A sentence on how the branch or HEAD differs from the session's, or nothing."""
    position = git.position(checkout)
    if position is None:
        return ""
    branch, head = position
    if session.branch and checkout.git_dir and branch != session.branch:
        return f"The branch differs: that was on {session.branch}, and this is {branch or 'a detached HEAD'}."
    if session.head and head and not head.startswith(session.head):
        return f"HEAD has moved since then, from {session.head[:7]} to {head[:7]}."
    return ""
