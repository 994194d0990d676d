"""Commits that reach a session's branch between its turns, from the person or from another session.

A briefing notices such commits by comparing HEAD with the session's. But the session's next turn moves its own
HEAD along, so the record has to take them in first.
"""

from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.record import Record
from engram_hooks.store.sessions import Session


def take_in(found: Record, session: Session, checkout: Checkout) -> None:
    """For a work tree whose HEAD has moved since the session's last activity."""
    if any(commit.at > session.active_at for commit in found.commits):  # the session has moved HEAD itself
        return
    for check in found.checks:
        if check.at <= session.active_at:
            check.head_has_moved = True
    waiting = [change for change in found.files if change.uncommitted and change.at <= session.active_at]
    if waiting:
        committed = _committed_since(session.head, checkout)
        for change in waiting:
            change.uncommitted = change.path not in committed


def _committed_since(head: str, checkout: Checkout) -> set[str]:
    asker = Asker()
    if head:
        changed = asker.ask(checkout, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", f"{head}..HEAD")
    else:
        changed = asker.ask(checkout, "ls-files", "-z")
    dirty = asker.uncommitted(checkout)
    if changed is None or dirty is None:
        return set()
    return set(changed) - dirty.keys()
