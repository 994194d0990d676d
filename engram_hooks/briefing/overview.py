"""Choosing what a briefing tells of: the handoff that leads, the other open work, and what was done lately."""

from engram_hooks import hosts
from engram_hooks.briefing import handoff, open_work, review, successors
from engram_hooks.briefing.handoff import Handoff
from engram_hooks.briefing.open_work import Thread
from engram_hooks.protocol.text import DAY
from engram_hooks.store import threads
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.store.threads import State
from engram_hooks.values import Value

_MOST_OPEN = 10
_MOST_SCRIPTED = 2
_MOST_DONE = 3
_LATELY = 7 * DAY
_SESSIONS_TRIED = 6


class Known(Value):
    """What a resumed or forked conversation already holds."""

    until: float = 0.0  # when it was last briefed
    sessions: tuple[str, ...] = ()  # whose work it contains


class WorkItem(Value):
    handoff: Handoff
    thread: Thread | None
    running: bool  # in another terminal
    source: str = ""  # its host's title, unless that goes without saying


class Overview:
    def __init__(
        self, db: Database, project_id: int, branch: str, reader: Session | None, known: Known, wanted: Session | None
    ) -> None:
        """The handoff of `wanted` leads, even if that session is still running."""
        self._db, self._project_id, self._reader, self._known = db, project_id, reader, known
        self.reader_host = (reader and reader.host) or hosts.DEFAULT
        self._running = {session.id: session for session in open_work.running_elsewhere(db, project_id, reader)}
        since = max(review.oldest_in_view(db), known.until)
        ranked = threads.ranked(db, project_id, branch, since, _MOST_OPEN + len(self._running))
        in_view = [self._work(found, thread) for thread, found in open_work.loaded(db, ranked)]
        in_view = [work for work in in_view if self._is_news(work.handoff.session)]
        recent = [
            session for session in handoff.ranked(db, project_id, branch, _SESSIONS_TRIED) if self._is_news(session)
        ]
        chosen = self._of_session(wanted) if wanted else self._own()
        self.lead = chosen or next((work for work in in_view if not work.running), None) or self._fallback(recent)
        self.others = [work for work in in_view if work is not self.lead and not self._leads(work.handoff.session)]
        crowd = [work for work in self.others if not work.handoff.session.attended][_MOST_SCRIPTED:]
        self.others = [work for work in self.others if work not in crowd]
        self.unlisted = threads.count(db, project_id, State.OPEN, since) - len(ranked) + len(crowd)
        self.open_besides_lead = len(self.others) + self.unlisted
        self.others += self._running_without_a_thread()
        self.latest = self._latest(recent)
        self.done, self.more_done = self._done_lately()

    def _is_news(self, session: Session) -> bool:
        return session.active_at > self._known.until and session.id not in self._known.sessions

    def _work(self, found: Handoff, thread: Thread | None) -> WorkItem:
        is_taken = thread is not None and any(self._has_taken_up(other, thread) for other in self._running.values())
        running = is_taken or found.session.id in self._running
        return WorkItem(handoff=found, thread=thread, running=running, source=self._source(found.session))

    def _source(self, session: Session) -> str:
        """Those who use only the default host are not told so on every line."""
        if self.reader_host == session.host == hosts.DEFAULT:
            return ""
        return handoff.host_title(session)

    def _has_taken_up(self, session: Session, thread: Thread) -> bool:
        """Whether the session was told to pick the thread up, and seems to be doing so."""
        if session.briefed_on != thread.id:
            return False
        found = handoff.load(self._db, session)
        if found is None or found.parts[0].kind == "summary":  # a summary says for itself what it continues
            return False
        return successors.is_about(found, thread)

    def _of_session(self, session: Session) -> WorkItem | None:
        found = handoff.load(self._db, session)
        if found is None:
            return None
        stored = threads.of_session(self._db, session.id)
        if stored and stored.memory_id in [part.id for part in found.parts]:
            return self._work(found, open_work.described(self._db, stored, found))
        return self._work(found, thread=None)

    def _leads(self, session: Session) -> bool:
        return self.lead is not None and self.lead.handoff.session.id == session.id

    def _is_shown(self, session: Session) -> bool:
        return self._leads(session) or any(work.handoff.session.id == session.id for work in self.others)

    def _own(self) -> WorkItem | None:
        """After a compaction, the reader's own work leads."""
        reader = self._reader
        if reader and reader.importance is Importance.WORK and self._is_news(reader):
            return self._of_session(reader)
        return None

    def _fallback(self, recent: list[Session]) -> WorkItem | None:
        """With nothing to pick up: the latest working session, whatever its age."""
        own_last = sorted(recent, key=lambda session: self._reader is not None and session.id == self._reader.id)
        return next((work for work in map(self._of_session, own_last) if work and not work.running), None)

    def _running_without_a_thread(self) -> list[WorkItem]:
        unlisted = [each for each in self._running.values() if self._is_news(each) and not self._is_shown(each)]
        unlisted = [each for each in unlisted if not successors.has_lost_its_thread(self._db, each)]
        return list(filter(None, map(self._of_session, unlisted)))

    def _latest(self, recent: list[Session]) -> WorkItem | None:
        """The latest session, unless it is told of already."""
        others = [session for session in recent if not (self._reader and session.id == self._reader.id)]
        newest_first = sorted(others, key=lambda session: -session.active_at)
        latest = next(filter(None, map(self._of_session, newest_first)), None)
        if latest is None or self._is_shown(latest.handoff.session):
            return None
        return latest

    def _done_lately(self) -> tuple[list[WorkItem], int]:
        db, since = self._db, max(now() - _LATELY, self._known.until)
        stored = threads.latest(db, self._project_id, State.DONE, _MOST_DONE + 2, since)
        done = [
            WorkItem(handoff=found, thread=None, running=False)
            for each in stored
            if (found := handoff.of_thread(db, each))
        ]
        named = self.latest.handoff.session.id if self.latest else ""
        done = [work for work in done if work.handoff.session.id != named and not self._is_shown(work.handoff.session)]
        done = [work for work in done if self._is_news(work.handoff.session)]
        unloaded = threads.count(db, self._project_id, State.DONE, since) - len(stored)
        return done[:_MOST_DONE], unloaded + len(done[_MOST_DONE:])
