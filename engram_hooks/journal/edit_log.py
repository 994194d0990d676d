"""Noting each of a session's edits under the work tree that holds the file, which is where git is later asked."""

import os
from collections.abc import Mapping
from functools import lru_cache

from engram_hooks.project import fingerprints, git, paths
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.journal import Change
from engram_hooks.store import edits
from engram_hooks.store.database import Database
from engram_hooks.store.edits import Edit
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session

_MOST_FINGERPRINTED = 60  # of a session's edits, the latest


def add(db: Database, session: Session, record: Memory, checkout: Checkout, changes: Mapping[str, Change]) -> None:
    """`changes` are by absolute path. The session still has its HEAD from before them."""
    discover = lru_cache(git.discover)
    found = []
    for path, change in changes.items():
        folder, name = os.path.split(path)
        tree, is_inside = discover(folder), not os.path.isabs(change.path)
        if tree.git_dir and (is_inside or tree.common_dir == checkout.common_dir):  # a submodule or a worktree too
            root, inside = tree.root, os.path.relpath(os.path.join(paths.real(folder), name), tree.root)
        elif is_inside:
            root, inside = checkout.root, change.path
        else:
            continue
        inside = inside.replace(os.sep, "/")
        if change.path.endswith("/"):
            inside = inside.removesuffix("/") + "/"
        found.append(Edit(record.id, root, inside, at=change.at, deleted=change.deleted, head=session.head))
    edits.add(db, record.project_id, found)


def add_fingerprints(db: Database, record: Memory) -> None:
    """Only from the session's own hooks. What a reader saw would depend on when it happened to read."""
    seen = []
    for edit in edits.of_record(db, record.id, _MOST_FINGERPRINTED):
        path = os.path.join(edit.root, edit.path)
        if not edit.fingerprint and fingerprints.is_as_left(path, edit.at, ""):
            seen.append(edit._replace(fingerprint=fingerprints.of_file(path)))
    edits.add(db, record.project_id, seen)
