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
    moved_at = _moved_by_another_at(session, checkout, own_commits)
    earlier_checks = [check for check in found.checks if check.at <= moved_at]
    if earlier_checks and not _are_all_its_own(own_commits, session, position, checkout, asker):
        for check in earlier_checks:
            check.is_stale = True
    if (position.root, position.branch) != (session.root, session.branch):  # its changes may be in a stash
        return
    waiting = [change for change in found.files if change.uncommitted and change.at <= session.active_at]
    if waiting and not own_commits:  # after a commit of its own, git has already been asked about each file
        committed = _committed_since(session.head, checkout, asker)
        for change in waiting:
            change.uncommitted = change.path not in committed


def _moved_by_another_at(session: Session, checkout: Checkout, own_commits: int) -> float:
    """The time of HEAD's log dates only the latest move. An earlier move is taken to have come between turns."""
    logged_at = git.head_moved_at(checkout) or session.active_at
    if not own_commits and git.has_just_changed_commit(checkout):
        return logged_at
    return min(logged_at, session.active_at)


def _are_all_its_own(own_commits: int, session: Session, position: Position, checkout: Checkout, asker: Asker) -> bool:
    """Whether git confirms that the session's own commits account for the move."""
    if not own_commits:
        return False
    if not session.head:
        span = position.head
    elif position.branch == session.branch:  # a commit that was amended away does not count
        span = f"{session.head}..{position.head}"
    else:  # the commits that were left behind count too
        span = f"{session.head}...{position.head}"
    commits = asker.ask(checkout, "log", f"-{own_commits + 1}", "-z", "--format=%H", "--end-of-options", span)
    return commits is not None and len(commits) <= own_commits


def _committed_since(head: str, checkout: Checkout, asker: Asker) -> set[str]:
    if head:
        changed = asker.ask(checkout, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", f"{head}..HEAD")
    else:
        changed = asker.ask(checkout, "ls-files", "-z")
    dirty = asker.uncommitted(checkout)
    if changed is None or dirty is None:
        return set()
    return set(changed) - dirty.keys()
