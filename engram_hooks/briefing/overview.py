"""Choosing what a briefing tells of: the handoff that leads, the other open work, and the last session."""

from engram_hooks import hosts
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Value
from engram_hooks.work import handoff
from engram_hooks.work.handoff import Handoff
from engram_hooks.work.open_work import OpenWork
from engram_hooks.work.threads import Prominence, Work

_MOST_LINES = 9
_MOST_SCRIPTED = 2
_MOST_MERGED = 3
_SESSIONS_TRIED = 6


class Known(Value):
    """What a resumed or forked conversation already holds."""

    until: float = 0.0  # when it was last briefed
    sessions: tuple[str, ...] = ()  # whose work it contains


class WorkItem(Value):
    handoff: Handoff
    work: Work | None  # None if a later session leads its thread
    running: bool  # in another terminal
    source: str = ""  # its host's title, unless that goes without saying


def is_open(item: WorkItem) -> bool:
    return item.work is not None and item.work.prominence is not Prominence.NONE


class Overview:
    """`lead` is laid out, in full if it is open. `first` is what there is to pick up, even if it only gets a line."""

    def __init__(self, db: Database, open_work: OpenWork, reader: Session | None, known: Known, wanted: str) -> None:
        """The handoff of the session `wanted` leads, even if that session is still running."""
        self._db, self._open_work, self._reader, self._known = db, open_work, reader, known
        self.reader_host = (reader and reader.host) or hosts.DEFAULT
        works, beyond = open_work.in_view()
        in_view = [self._item(work.handoff, work) for work in works if self._is_news(work.handoff.session)]
        ranked = handoff.ranked(db, open_work.project.id, open_work.branch, _SESSIONS_TRIED)
        recent = list(filter(self._is_news, ranked))
        self.first = next((item for item in in_view if not item.running and not _is_merged(item)), None)
        chosen = self._of_session(sessions.find(db, wanted)) or self._own()
        if chosen:
            self.lead: WorkItem | None = chosen
            self.first = chosen if is_open(chosen) else self.first
        elif self.first and self.first.work and self.first.work.prominence is Prominence.IN_FULL:
            self.lead = self.first
        else:
            self.lead = self._last_to_work(recent)
        others = [item for item in in_view if not _is_same(item, self.lead)]
        self.others = _few(others)
        self.unlisted = len(others) - len(self.others) + (0 if known.until else beyond)
        self.latest = self._latest(recent)

    def _is_news(self, session: Session) -> bool:
        return session.active_at > self._known.until and session.id not in self._known.sessions

    def _item(self, found: Handoff, work: Work | None) -> WorkItem:
        session = found.session
        if work:
            running = self._open_work.is_running_elsewhere(work)
        else:
            running = handoff.is_running(self._db, session) and self._open_work.is_elsewhere(session)
        source = handoff.host_title(session)
        if self.reader_host == session.host == hosts.DEFAULT:  # those who use no other are not told on every line
            source = ""
        return WorkItem(handoff=found, work=work, running=running, source=source)

    def _is_the_reader(self, session: Session) -> bool:
        return self._reader is not None and session.id == self._reader.id

    def _of_session(self, session: Session | None) -> WorkItem | None:
        if session is None:
            return None
        work = self._open_work.of_session(session.id)
        if work and work.thread.session_id == session.id:
            return self._item(work.handoff, work)
        found = handoff.load(self._db, session)
        return self._item(found, work=None) if found else None

    def _own(self) -> WorkItem | None:
        """After a compaction, the reader's own work leads."""
        reader = self._reader
        if reader and reader.importance is Importance.WORK and self._is_news(reader):
            return self._of_session(reader)
        return None

    def _last_to_work(self, recent: list[Session]) -> WorkItem | None:
        """With nothing to lay out in full: the latest working session, whatever its age, unless it has a line."""
        items = filter(None, map(self._of_session, sorted(recent, key=self._is_the_reader)))
        last = next((item for item in items if not item.running), None)
        return None if last is None or is_open(last) else last

    def _latest(self, recent: list[Session]) -> WorkItem | None:
        """The latest session, unless it is told of already."""
        others = [session for session in recent if not self._is_the_reader(session)]
        newest_first = sorted(others, key=lambda session: -session.active_at)
        latest = next(filter(None, map(self._of_session, newest_first)), None)
        if latest is None or any(_is_same(latest, item) for item in [self.lead, *self.others]):
            return None
        return latest


def _is_same(item: WorkItem, other: WorkItem | None) -> bool:
    return other is not None and other.handoff.session.id == item.handoff.session.id


def _is_merged(item: WorkItem) -> bool:
    return item.work is not None and bool(item.work.thread.merged)


def _few(items: list[WorkItem]) -> list[WorkItem]:
    """Neither scripts nor merged branches crowd out the rest."""
    scripted = [item for item in items if item.work and item.work.thread.scripted]
    crowd = scripted[_MOST_SCRIPTED:] + list(filter(_is_merged, items))[_MOST_MERGED:]
    return [item for item in items if not any(item is other for other in crowd)][:_MOST_LINES]
