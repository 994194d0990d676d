"""Building handoffs from the transcripts that a host already has."""

import math
import os
from collections import Counter
from collections.abc import Callable

from engram_hooks import config, hosts
from engram_hooks.capture import checkpoint
from engram_hooks.events import Ending
from engram_hooks.project import aliases, git, identity, missing
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.store import projects, sessions, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Importance, Position, Session


def run(db: Database, host: str, found: dict[str, list[str]], advance: Callable[[int], None]) -> Counter[str]:
    """Read each of the host's `past_sessions` from where it was last left. Counts them by what became of them."""
    outcomes: Counter[str] = Counter()
    exclusion = Exclusion(db)
    for id, (path, *siblings) in found.items():
        try:
            outcomes[_read(db, exclusion, host, id, path, siblings)] += 1
        except OSError:
            outcomes["unreadable"] += 1
        advance(1)
    return outcomes


def _read(db: Database, exclusion: Exclusion, host: str, id: str, path: str, siblings: list[str]) -> str:
    if tombstones.erased_at(db, "session", id):
        return "forgotten"
    session = sessions.find(db, id) or _adopt(db, exclusion, host, id, path)
    if isinstance(session, str):
        return session
    if exclusion.off_now(projects.get(db, session.project_id), session.root) or config.excludes(
        db.config, session.agent
    ):
        return "excluded"
    before = session.active_at, session.importance
    sessions.hosted_by(db, session, host)
    sessions.found_at(db, session, path)
    while not checkpoint.checkpoint(db, session, seconds=1, siblings=siblings):
        pass
    if session.importance is Importance.NOTHING:
        return "empty"
    if before == (session.active_at, session.importance):
        return "already known"
    return "read"


def _adopt(db: Database, exclusion: Exclusion, host: str, id: str, path: str) -> Session | str:
    """A new session for the transcript, or the reason why not."""
    first = next((origin for _, origin in hosts.get(host).read(path, {}, math.inf) if origin.cwd), None)
    if first is None:
        return "empty"
    if not (first.cwd + id).isprintable():
        return "unreadable"
    if not os.path.isabs(first.cwd):  # from another kind of machine. It is not below the folder that we run in
        folder = os.path.join(os.sep, first.cwd.replace("\\", "/"))
    elif os.path.isdir(first.cwd):
        folder = first.cwd
    else:
        branch = "" if first.branch == "HEAD" else first.branch
        folder = missing.repository_of(db, hosts.get(host).without_worktree(first.cwd), branch)
    checkout = git.discover(folder)
    started_at = min(first.at or os.path.getmtime(path), now())
    offered = identity.offer(db, checkout)
    names = [offered.path, *offered.remotes, *offered.repos]
    if any(tombstones.erased_at(db, "project", alias) > started_at for alias in names):
        return "forgotten"
    if exclusion.off_now(None, folder) or exclusion.off_now(None, first.cwd):
        return "excluded"
    project = identity.resolve(db, folder)
    if os.path.isabs(first.cwd) and not os.path.isdir(first.cwd) and folder != first.cwd:
        projects.add_aliases(db, project.parent_id or project.id, [aliases.worktree(first.cwd)])
    if project.parent_id and tombstones.erased_at(db, "project", f"uid:{project.uid}") > started_at:
        return "forgotten"
    position = Position(root=checkout.root)
    return sessions.begin(
        db, id, project.id, started_at, position, host=host, attended=not first.scripted, ending=Ending.BACKFILLED
    )
