"""Commits that a session did not make: the person's, another session's, or those of a branch that was switched to.

A briefing notices such commits by comparing HEAD with the session's. But the session's next turn moves its own
HEAD along, so the record has to take them in first.
"""

from engram_hooks.project import git
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.record import Record
from engram_hooks.store.sessions import Position, Session


def take_in(found: Record, session: Session, checkout: Checkout, position: Position) -> None:
    """For a session whose HEAD has moved to `position` since its last activity."""
    asker = Asker()
    own_commits = sum(commit.at > session.active_at for commit in found.commits)
    moved_at = git.head_moved_at(checkout) or session.active_at
    if own_commits:  # the latest move is then its own, and any other is taken to have come between its turns
        moved_at = min(moved_at, session.active_at)
    earlier_checks = [check for check in found.checks if check.at <= moved_at]
    if earlier_checks and not (own_commits and _is_within(own_commits, session.head, position.head, checkout, asker)):
        for check in earlier_checks:
            check.is_stale = True
    if (position.root, position.branch) != (session.root, session.branch):  # its changes may be in a stash
        return
    waiting = [change for change in found.files if change.uncommitted and change.at <= session.active_at]
    if waiting and not own_commits:  # after a commit of its own, git has already been asked about each file
        committed = _committed_since(session.head, checkout, asker)
        for change in waiting:
            change.uncommitted = change.path not in committed


def _is_within(most: int, old: str, new: str, checkout: Checkout, asker: Asker) -> bool:
    """Whether git confirms that two heads differ by no more than so many commits."""
    span = f"{old}...{new}" if old else new
    differing = asker.ask(checkout, "log", f"-{most + 1}", "-z", "--format=%H", "--end-of-options", span)
    return differing is not None and len(differing) <= most


def _committed_since(head: str, checkout: Checkout, asker: Asker) -> set[str]:
    if head:
        changed = asker.ask(checkout, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", f"{head}..HEAD")
    else:
        changed = asker.ask(checkout, "ls-files", "-z")
    dirty = asker.uncommitted(checkout)
    if changed is None or dirty is None:
        return set()
    return set(changed) - dirty.keys()
