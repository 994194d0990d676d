"""Catching up on what a project's other sessions left unread."""

import os
import time

from engram_hooks import hosts
from engram_hooks.capture import bookmark
from engram_hooks.capture.bookmark import Bookmark
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import DAY
from engram_hooks.store import sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session

_IDLE = DAY  # after this long, a session with no recorded end is no longer looked at
_MOST_WATCHED = 40


def catch_up(db: Database, project_id: int, *, seconds: float, besides: str = "") -> bool:
    """Newest first. False if there is more to do, as when time ran out."""
    deadline = time.monotonic() + seconds
    watched = sessions.watched(db, project_id, _MOST_WATCHED)
    over, finished = [], True
    for session in (session for session in watched if session.id != besides):
        if not (finished := read_if_grown(db, session, seconds=deadline - time.monotonic())):
            break
        if session.ending or now() - session.active_at > _IDLE:
            over.append(session)
    if over:
        with db.write():
            for session in over:
                sessions.fully_read(db, session)
    return finished and not (over and len(watched) == _MOST_WATCHED)


def carry_on(db: Database, session: Session, *, seconds: float) -> None:
    """Go on with the catching up that the session's start had no time for."""
    if session.behind and catch_up(db, session.project_id, seconds=seconds, besides=session.id):
        sessions.caught_up(db, session)


def read_if_grown(db: Database, session: Session, *, seconds: float, live: Checkout | None = None) -> bool:
    """Whether the end of its transcript was reached. `live` is as for `checkpoint`."""
    # Usually there is nothing new, and the reader need not even be imported.
    if not _has_grown(session):
        return True
    from engram_hooks.capture.checkpoint import checkpoint

    try:
        return seconds > 0 and checkpoint(db, session, seconds=seconds, live=live)
    except OSError:
        if live:
            raise
        return True  # one unreadable transcript must not hide the rest; its own hooks report it


def _has_grown(session: Session) -> bool:
    mark = bookmark.load(session.bookmark)
    if not session.transcript or (session.host != hosts.DEFAULT and _is_read_to_its_end(session.transcript, mark)):
        return False  # without importing that host
    host = hosts.get(session.host)
    main = host.locate(session.transcript)
    if not main:
        return False
    files = {"": main} | {os.path.basename(path): path for path in host.subagent_transcripts(main)}
    try:
        return any(bookmark.is_behind(mark, name, os.path.getsize(path)) for name, path in files.items())
    except OSError:
        return False


def _is_read_to_its_end(transcript: str, mark: Bookmark) -> bool:
    try:
        return not bookmark.is_behind(mark, "", os.path.getsize(transcript))
    except OSError:
        return False  # its host may find it elsewhere
