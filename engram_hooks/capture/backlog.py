"""Catching up on what a project's other sessions left unread."""

import json
import os
import time

from engram_hooks import hosts
from engram_hooks.store import sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session

_IDLE = 86_400  # after this long, a session with no recorded end is no longer looked at
_MOST_WATCHED = 40


def catch_up(db: Database, project_id: int, seconds: float, besides: str = "") -> bool:
    """Newest first. False if there is more to do, as when time ran out."""
    deadline = time.monotonic() + seconds
    watched = sessions.watched(db, project_id, _MOST_WATCHED)
    over, finished = [], True
    for session in (session for session in watched if session.id != besides):
        if not (finished := _read(db, session, deadline)):
            break
        if session.ending or now() - session.active_at > _IDLE:
            over.append(session)
    if over:
        with db.write():
            for session in over:
                sessions.update(db, session, watched=0)
    return finished and not (over and len(watched) == _MOST_WATCHED)


def _read(db: Database, session: Session, deadline: float) -> bool:
    # Usually there is nothing new, and the reader need not even be imported.
    if not _has_grown(session):
        return True
    from engram_hooks.capture.checkpoint import checkpoint

    try:
        return (left := deadline - time.monotonic()) > 0 and checkpoint(db, session, left)
    except OSError:
        return True  # one unreadable transcript must not hide the rest; its own hooks report it


def _has_grown(session: Session) -> bool:
    cursors = json.loads(session.progress).get("cursors", {})
    main = hosts.get().locate(session.transcript)
    files = (
        {"": main} | {os.path.basename(path): path for path in hosts.get().subagent_transcripts(main)} if main else {}
    )
    try:
        return any(os.path.getsize(path) != cursors.get(name, {}).get("offset") for name, path in files.items())
    except OSError:
        return False
