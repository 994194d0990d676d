"""Commits that reach a session's branch between its turns, from the person or from another session.

A briefing notices such commits by comparing HEAD with the session's. But the session's next turn moves its own
HEAD along, so the record has to take them in first.
"""

from engram_hooks.project import git
from engram_hooks.project.changes import Asker
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.record import Record
from engram_hooks.store.sessions import Session


def take_in(found: Record, session: Session, checkout: Checkout) -> None:
    """For a work tree whose HEAD has moved since the session's last activity."""
    asker = Asker()
    # Another session's catching up can have made `active_at` later than the commit.
    before = min(session.active_at, git.head_moved_at(checkout) or session.active_at)
    earlier_checks = [check for check in found.checks if check.at <= before]
    own_commits = sum(commit.at > session.active_at for commit in found.commits)
    if earlier_checks and (not own_commits or _count_since(session.head, checkout, asker) > own_commits):
        for check in earlier_checks:
            check.is_stale = True
    waiting = [change for change in found.files if change.uncommitted and change.at <= session.active_at]
    if waiting and not own_commits:  # after a commit of its own, git has already been asked about each file
        committed = _committed_since(session.head, checkout, asker)
        for change in waiting:
            change.uncommitted = change.path not in committed


def _count_since(head: str, checkout: Checkout, asker: Asker) -> int:
    span = f"{head}..HEAD" if head else "HEAD"
    return len(asker.ask(checkout, "log", "-z", "--format=%H", "--end-of-options", span) or [])


def _committed_since(head: str, checkout: Checkout, asker: Asker) -> set[str]:
    if head:
        changed = asker.ask(checkout, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", f"{head}..HEAD")
    else:
        changed = asker.ask(checkout, "ls-files", "-z")
    dirty = asker.uncommitted(checkout)
    if changed is None or dirty is None:
        return set()
    return set(changed) - dirty.keys()
