"""Noticing that the repository has moved on from a memory, by the fingerprints that the memory keeps."""

import json
import os
import re

from engram_hooks.project import fingerprints, git
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session

_MOST_REMARKED = 6


def of_files(memory: Memory, checkout: Checkout) -> dict[str, str]:
    """`changed` or `gone` for each of the memory's files that is not as it was."""
    recorded: dict[str, str] = json.loads(memory.files)
    safe = (name for name in recorded if not os.path.isabs(name) and ".." not in name.split("/"))
    root = _root_of_files(memory, checkout)
    now = {name: fingerprints.of_file(os.path.join(root, name)) for name in safe}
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
        is_committed_as_it_was = (
            isinstance(content, bytes) and fingerprints.of_content(content, len(content)) == recorded[name]
        )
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
    intact = [name for name in names if fingerprints.of_file(os.path.join(root, name)) == recorded[name]]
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
