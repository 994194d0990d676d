"""One run of one hook: its event, its session, counting the event once, and telling of a tainted session."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from engram_hooks import hosts
from engram_hooks.config import Config, project_name
from engram_hooks.errors import Denied
from engram_hooks.hosts.events import Event
from engram_hooks.journal import bookmark, catch_up
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.project import identity, resolver
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import pauses, sessions
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import printable

_LOCK_TIMEOUT = 1.0  # seconds that a hook waits for the lock; what it gives up on is caught up later
_LOCK_TIMEOUT_AT_A_START = 3.0  # which keeps nobody from typing, and may meet other starts that are catching up
_SAME_EVENT = 5.0  # seconds within which the same payload can be a second delivery

_TAINT_NOTICE = (
    "engram-hooks: this session has reached into {}, for which memory is off, so nothing more of it is kept. "
    "Type /clear to start a new one."
)


class HookRun:
    def __init__(self, event: Event, config: Config, dry_run: bool, explain: Callable[[str], None]) -> None:
        self.event, self.config, self.dry_run, self.explain = event, config, dry_run, explain
        self.caller = Caller(
            folder=event.folder,
            own_name=project_name(),
            session_id=event.session_id,
            host=event.host,
            profile=hosts.get(event.host).profile(),
            transcript=event.transcript,
            attended=event.attended,
            agent="" if event.subagent else event.agent_type,
            at=now(),
            process=resolver.process_name(event.pid),
        )

    @contextmanager
    def enter(self, *, wherever: bool = False) -> Iterator[tuple[Workspace, Session]]:
        """With `wherever`, even if the session is now in a folder that is off. Such a hook tells the model nothing."""
        timeout = _LOCK_TIMEOUT_AT_A_START if self.event.command == "session-start" else _LOCK_TIMEOUT
        with connect(self.config, timeout=timeout, dry_run=self.dry_run) as db:
            db.set_durable(False)  # the transcript has all that a hook writes
            workspace = resolver.enter(db, self.caller)
            pauses.note_enabled(db, self.event)
            workspace = self._follow_move(workspace)
            session = resolver.session_of(workspace)
            if not wherever and Exclusion(db).off_now(None, self.event.cwd):
                raise Denied("memory is off for the folder that the session is in")
            workspace.checkout = self.work_tree(session)
            self.explain(f"project: {workspace.project.name}, in {session.root}")
            yield workspace, session

    def _follow_move(self, workspace: Workspace) -> Workspace:
        """The person's `/cd` fires no hook, and moves just `cwd`. Only the transcript tells it from a model's `cd`."""
        db, session, cwd = workspace.db, resolver.session_of(workspace), self.event.cwd
        if self.event.subagent or cwd == session.root or not os.path.isabs(cwd):
            return workspace
        here = identity.find(db, cwd)
        if here and here.id == session.project_id:
            return workspace

        catch_up.read_if_grown(db, session, seconds=0.3, live=self.work_tree(session))
        return resolver.resolve(db, self.caller)

    def work_tree(self, session: Session) -> Checkout:
        return identity.work_tree(session.root, self.event.cwd)

    def is_repeat(self, db: Database, session: Session, state: object) -> bool:
        """Whether this event has just been handled, as when the hooks are wired in two places.

        Two real events can have the same payload, and `state` tells those apart. The state can also
        move between two deliveries of one event, but those come by different commands.
        """
        route, mark = _checksum((sys.orig_argv, os.environ.get("PATH"))), _checksum(state)
        with db.write():
            sessions.refresh(db, session)
            checksum, at, last_route, last_mark = session.deliveries.get(self.event.command, (0, 0, 0, 0))
            recent = checksum == self.event.checksum and 0 <= now() - at < _SAME_EVENT
            if recent and (route != last_route or mark == last_mark) and not self.dry_run:
                return True
            sessions.delivered(db, session, self.event.command, [self.event.checksum, now(), route, mark])
        return False


def _checksum(value: object) -> int:
    return zlib.crc32(repr(value).encode(errors="replace"))


def taint_notice_if_untold(db: Database, session: Session) -> str:
    if not bookmark.is_tainted(session):
        return ""
    with db.write():
        sessions.refresh(db, session)
        mark = Bookmark(session.bookmark)
        if mark.is_taint_told:
            return ""
        mark.is_taint_told = True
        sessions.read(db, session, session.transcript, mark.dump())
    return taint_notice(session)


def taint_notice(session: Session) -> str:
    """Whether or not it was told before, as at a resume. Empty unless the session is tainted."""
    mark = Bookmark(session.bookmark)
    return printable(_TAINT_NOTICE.format(mark.tainted_by or "a folder")) if mark.tainted_at else ""
