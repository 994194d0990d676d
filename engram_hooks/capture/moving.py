"""Following a session that the person has taken to another project.

A session has one project, and the host goes on using the same id. So what it did until now gets a
session of its own, which stays behind, and the id starts afresh in the new project.
"""

from engram_hooks.capture import bookmark
from engram_hooks.capture.bookmark import Bookmark
from engram_hooks.entries import Origin
from engram_hooks.project import git, identity, resolver
from engram_hooks.store import sessions, tombstones
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session


def follow(db: Database, session: Session, move: Origin, old: Bookmark) -> None:
    """The transcript is then read again, passing over all that came before the move. The caller holds the lock."""
    mark = bookmark.load("{}")
    mark.has_excluded = old.has_excluded
    project, position = identity.resolve(db, move.cwd), resolver.position(git.discover(move.cwd))
    sessions.changed_project(db, session, project.id, position, move.at, bookmark.dump(mark))
    tombstones.add(db, "record", session.id, move.at)  # which an export carries, unlike a bookmark
