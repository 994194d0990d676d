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
    return of_each_anywhere(db, [memory], queries)[memory.id]


def of_each_anywhere(db: Database, chosen: list[Memory], queries: GitQueries) -> dict[int, dict[str, str]]:
    """As `of_files`, by id. For a memory from another branch, without the files that only differ between the two.

    Git is asked once for them all.
    """
    drifts, branch = {memory.id: of_files(memory, queries.checkout) for memory in chosen}, git.branch(queries.checkout)
    elsewhere = [memory for memory in chosen if drifts[memory.id] and not _is_from(db, memory, branch)]
    if not elsewhere:
        return drifts
    paths = sorted({name for memory in elsewhere for name in drifts[memory.id]})
    commits = queries.commits_since(min(memory.updated_at for memory in elsewhere), paths)
    if commits is None or queries.uncommitted is None:
        return drifts
    latest = {name: commit for commit in reversed(commits) for name in paths if name in commit.blobs}
    contents = queries.contents_of([commit.blobs[name] for name, commit in latest.items()])

    def was_committed_otherwise(memory: Memory, name: str) -> bool:
        if name not in latest or latest[name].at < int(memory.updated_at):
            return False
        content = contents.get(latest[name].blobs[name])
        return content is None or fingerprints.of_content(content, len(content)) != json.loads(memory.files)[name]

    for memory in elsewhere:
        drifts[memory.id] = {
            name: state
            for name, state in drifts[memory.id].items()
            if name in queries.uncommitted or was_committed_otherwise(memory, name)
        }
    return drifts


def _is_from(db: Database, memory: Memory, branch: str) -> bool:
    session = sessions.find(db, memory.session_id or "")  # a note that was saved by hand has none
    return session is not None and session.branch == branch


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
    if theirs is None or ours is None or theirs.head != ours.head:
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
    branch, head = position.branch, position.head
    if session.branch and checkout.git_dir and branch != session.branch:
        was_on = (GitQueries(checkout).renames or {}).get(session.branch, session.branch)
        if was_on != branch:
            return f"The branch differs: that was on {was_on}, and this is {branch or 'a detached HEAD'}."
    if session.head and head and not git.is_same_commit(head, session.head):
        return f"HEAD has moved since then, from {session.head[:7]} to {head[:7]}."
    return ""
