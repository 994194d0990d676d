"""One delivery of one event: finding its session, and counting it once."""

import json
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from engram_hooks.config import Config
from engram_hooks.events import Event
from engram_hooks.project import git, identity
from engram_hooks.project.git import Checkout
from engram_hooks.store import projects, sessions, tombstones
from engram_hooks.store.database import Database, connect, now
from engram_hooks.store.sessions import Session

_PATIENCE = 1.0  # seconds that a hook waits for the lock; what it gives up on is caught up later
_SAME_EVENT = 5.0


class Excluded(Exception):
    """The hooks are to leave this session alone."""


class ExcludedAgent(Excluded):
    """And its calls to the tools are to be refused."""


class Visit:
    def __init__(self, event: Event, config: Config, dry_run: bool, explain: Callable[[str], None]) -> None:
        self.event, self.config, self.dry_run, self.explain = event, config, dry_run, explain

    def connect(self) -> AbstractContextManager[Database]:
        return connect(self.config, patience=_PATIENCE, dry_run=self.dry_run)

    @contextmanager
    def session(self) -> Iterator[tuple[Database, Session]]:
        """The event's session. Any event can be the first that we see of it."""
        event = self.event
        with self.connect() as db:
            agent = "" if event.subagent else event.agent_type
            session = enter(db, event.session_id, event.folder, event.transcript, event.attended, agent, now())
            self.explain(f"project: {projects.get(db, session.project_id).name}, in {session.root}")
            yield db, session

    def work_tree(self, session: Session) -> Checkout:
        return identity.work_tree(session.root, self.event.cwd)

    def is_repeat(self, db: Database, session: Session, state: object) -> bool:
        """Whether this event has just been handled, as when the hooks are wired in two places.

        Two real events can have the same payload, and `state` tells those apart. It can also move
        between two deliveries of one event, but those come by different commands.
        """
        route = zlib.crc32(repr((sys.orig_argv, os.environ.get("PATH"))).encode(errors="replace"))
        mark = zlib.crc32(repr(state).encode(errors="replace"))
        with db.write():
            sessions.refresh(db, session)
            deliveries = json.loads(session.deliveries)
            checksum, at, last_route, last_mark = deliveries.get(self.event.command, (0, 0, 0, 0))
            recent = checksum == self.event.checksum and 0 <= now() - at < _SAME_EVENT
            if recent and (route != last_route or mark == last_mark) and not self.dry_run:
                return True
            deliveries[self.event.command] = self.event.checksum, now(), route, mark
            sessions.update(db, session, deliveries=json.dumps(deliveries))
        return False


def enter(db: Database, id: str, folder: str, transcript: str, attended: bool, agent: str, at: float) -> Session:
    """Find or create the session, and have its transcript watched. Only the project is pinned."""
    session = sessions.find(db, id)
    if session is None and tombstones.erased_at(db, "session", id):
        raise Excluded("this session was forgotten")
    project = projects.get(db, session.project_id) if session else identity.resolve(db, folder)
    if project.off:
        raise Excluded("memory is off for this project")
    if session is None:
        checkout = git.discover(folder)
        branch, head = git.position(checkout)
        place = {"root": checkout.root, "branch": branch, "head": head, "transcript": transcript}
        watched = agent not in db.config.excluded_agents
        session = sessions.create(db, id, project.id, at, attended=attended, agent=agent, watched=watched, **place)
    if (agent or session.agent) in db.config.excluded_agents:
        raise ExcludedAgent("this agent type is in excluded_agents")
    # A person's session stays theirs when a script resumes it.
    sessions.update(
        db, session, watched=1, transcript=transcript or session.transcript, attended=session.attended or attended
    )
    return session
