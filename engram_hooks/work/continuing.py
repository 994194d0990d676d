"""An earlier `#id` means its newest continuation, since a resumed model passes the id that it was briefed."""

from engram_hooks.store import closings, sessions
from engram_hooks.store.closings import Closing
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session


class NewestContinuation:
    """As `reader` knows it. What another session has written since `reader` was briefed is not followed."""

    def __init__(self, db: Database, reader: Session | None = None) -> None:
        self._db, self._reader = db, reader
        self._known: dict[int, int] = {}

    def of(self, id: int) -> int:
        """The id itself if nothing continues it."""
        passed: list[int] = []
        while id not in self._known and id not in passed:  # an imported file could hold a circle
            passed.append(id)
            id = self._next(id) or id
        newest = self._known.get(id, id)
        self._known |= dict.fromkeys(passed, newest)
        return newest

    def _next(self, id: int) -> int | None:
        """Of two continuations, the reader's own, or else the later."""
        seen = [each for each in closings.continuations_of(self._db, id) if self._has_seen(each)]
        return max(seen, key=lambda each: (self._is_own(each), each.at)).cause_id if seen else None

    def _is_own(self, continuation: Closing) -> bool:
        return self._reader is not None and continuation.session_id == self._reader.id

    def _has_seen(self, continuation: Closing) -> bool:
        briefed_at = self._reader.briefed_at if self._reader else 0
        return not briefed_at or continuation.at <= briefed_at or self._is_own(continuation)


def is_wholly_continued(db: Database, memory: Memory) -> bool:
    """A record can have gone on since a summary continued it."""
    later = closings.continuations_of(db, memory.id)
    return bool(later) and (memory.kind == "summary" or later[-1].at >= memory.updated_at)


def successor(db: Database, session: Session, since: float) -> Session | None:
    """The session that now has this one's work, if another has continued it since then."""
    later = closings.continuations_elsewhere(db, session.id, since)
    if not later:
        return None
    return sessions.of_memory(db, NewestContinuation(db).of(later[-1].memory_id))
