"""What a session's transcript forbids it to store: any text once it is sealed, and the secrets that it was told."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from engram_hooks import hosts
from engram_hooks.errors import MemoryOff
from engram_hooks.journal import checkpoint, hidden_values
from engram_hooks.journal.transcript_pass import TranscriptPass
from engram_hooks.project import resolver
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session

_SECONDS = 10
_SEALED = "This session has reached into a folder for which memory is off, so nothing more of it is kept."


@contextmanager
def applied(workspace: Workspace) -> Iterator[Workspace]:
    """Around a write. It looks ahead in the transcript, since no hook has seen the turn that is under way."""
    db = workspace.db
    session = workspace.session or sessions.find(db, hosts.get().spawning_session())  # as in the agent's own shell
    while True:
        with hidden_values.of_session(db, session):
            ahead = session and _looked_ahead(db, session)
            if ahead and ahead.bookmark.sealed_at:
                raise MemoryOff(_SEALED)
            if not ahead or (ahead.finished and not ahead.move):
                yield workspace
                return
        checkpoint.checkpoint(db, ahead.session, seconds=_SECONDS)
        workspace = resolver.resolve(db, workspace.caller)


def _looked_ahead(db: Database, session: Session) -> TranscriptPass | None:
    """None if the session has no transcript. Nothing is stored, but `db.clean` learns the secrets on the way."""
    record_id = memories.record_id(db, session.id)
    reading = TranscriptPass(db, session, record_id, deadline=time.monotonic() + _SECONDS)
    if not reading.path:
        return None
    reading.read(siblings=())
    return reading
