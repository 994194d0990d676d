"""Catching up on what a project's other sessions left unread."""

import os
import time
from contextlib import suppress

from engram_hooks import hosts
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.project.git import Checkout
from engram_hooks.store import projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import DAY

_IDLE = DAY  # after this long, a session with no recorded end is no longer looked at
_MOST_WATCHED = 40

_WHILE_SOMEONE_WAITS = 10.0  # for catching up, where someone has asked and is waiting


def on_project(db: Database, project_id: int, *, seconds: float, besides: str = "") -> bool:
    """Newest first. False if there is more to do, as when time ran out."""
    deadline = time.monotonic() + seconds
    watched = sessions.watched(db, project_id, _MOST_WATCHED)
    over, finished = [], True
    for session in (session for session in watched if session.id != besides):
        if not (finished := read_if_grown(db, session, seconds=deadline - time.monotonic())):
            break
        is_settled = session.ending and not Bookmark(session.bookmark).unsettled
        if is_settled or now() - session.active_at > _IDLE:
            over.append(session)
    if over:
        with db.write():
            for session in over:
                sessions.fully_read(db, session)
    return finished and not (over and len(watched) == _MOST_WATCHED)


def carry_on(db: Database, session: Session, *, seconds: float) -> None:
    """Go on with the catching up that the session's start had no time for."""
    if session.behind and on_project(db, session.project_id, seconds=seconds, besides=session.id):
        sessions.caught_up(db, session)


def read_if_grown(db: Database, session: Session, *, seconds: float, live: Checkout | None = None) -> bool:
    """Whether the end of its transcript was reached. `live` is as for `checkpoint`."""
    try:
        if not _has_more_to_tell(session):  # as is usual, and the reader need not even be imported
            return True
        from engram_hooks.journal.checkpoint import checkpoint

        return seconds > 0 and checkpoint(db, session, seconds=seconds, live=live)
    except OSError:
        if live:
            raise
        return True  # one unreadable transcript must not hide the rest; its own hooks report it


def _has_more_to_tell(session: Session) -> bool:
    if not session.transcript:
        return False
    mark = Bookmark(session.bookmark)
    if mark.awaits_git():
        return True
    transcripts = hosts.transcripts(session.host)
    if not (main := transcripts.locate(session.transcript)):
        return False
    files = {"": main} | {os.path.basename(path): path for path in transcripts.subagent_transcripts(main)}
    for name, path in files.items():
        with suppress(OSError):
            if mark.is_behind(name, transcripts.size(path)):
                return True
    return False


def before_open_work(db: Database, project_id: int, seconds: float = _WHILE_SOMEONE_WAITS, besides: str = "") -> bool:
    """False if time ran out. The transcript of the session `besides` is left unread."""
    is_read = on_project(db, project_id, seconds=seconds, besides=besides)
    sessions.pull_back_misdated(db, project_id)
    return is_read


def everywhere(db: Database) -> None:
    for project in projects.every(db):
        before_open_work(db, project.id)
