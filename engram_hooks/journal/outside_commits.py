"""Commits that a session did not make: the person's, another session's, or those of a branch that was switched to.

A briefing notices that a check is out of date by comparing HEAD with the session's. But the session's next turn
moves its own HEAD along, so the journal has to note those commits first.
"""

from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.protocol.journal import Fact, FactKind
from engram_hooks.store.sessions import Position, Session


def found(session: Session, checkout: Checkout, position: Position, own_commits: int) -> list[Fact]:
    """For a session whose HEAD has moved to `position` since its last activity. One fact, or none."""
    queries = GitQueries(checkout)
    if _are_all_its_own(own_commits, session, position, queries):
        return []
    return [Fact(kind=FactKind.OUTSIDE_COMMIT, at=_moved_by_another_at(session, queries, own_commits))]


def _moved_by_another_at(session: Session, queries: GitQueries, own_commits: int) -> float:
    """Only the latest move is dated. An earlier move is taken to have come between turns."""
    move = queries.last_move
    if move is None:
        return session.active_at
    if move.changed_commit and not own_commits:
        return move.at
    return min(move.at, session.active_at)


def _are_all_its_own(own_commits: int, session: Session, position: Position, queries: GitQueries) -> bool:
    """Whether git confirms that the session's own commits account for the move."""
    if not own_commits:
        return False
    if not session.head:
        span = position.head
    elif position.branch == session.branch:  # a commit that was amended away does not count
        span = f"{session.head}..{position.head}"
    else:  # the commits that were left behind count too
        span = f"{session.head}...{position.head}"
    count = queries.count_commits(span, most=own_commits + 1)
    return count is not None and count <= own_commits
