"""Telling the person that nothing more of a session is kept."""

from engram_hooks.journal import bookmark
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.protocol.text import printable
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session

_NOTICE = (
    "engram-hooks: this session has reached into {}, for which memory is off, so nothing more of it is kept. "
    "Type /clear to start a new one."
)


def if_untold(db: Database, session: Session) -> str:
    if not bookmark.is_sealed(session):
        return ""
    with db.write():
        sessions.refresh(db, session)
        mark = Bookmark(session.bookmark)
        if mark.is_seal_told:
            return ""
        mark.is_seal_told = True
        sessions.read(db, session, session.transcript, mark.dump())
    return of(session)


def of(session: Session) -> str:
    """Whether or not it was told before, as at a resume. Empty unless the session is sealed."""
    mark = Bookmark(session.bookmark)
    return printable(_NOTICE.format(mark.sealed_by or "a folder")) if mark.sealed_at else ""
