"""Choosing what a briefing tells of: the handoff that leads, the other open work, and the last session."""

from engram_hooks import hosts
from engram_hooks.protocol.record import Record
from engram_hooks.store import sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Value
from engram_hooks.work import handoff, threads
from engram_hooks.work.handoff import Handoff
from engram_hooks.work.open_work import OpenWork
from engram_hooks.work.threads import State, Work

_MOST_LINES = 9
_MOST_SCRIPTED = 2
_MOST_MERGED = 3
_SESSIONS_TRIED = 6


class Known(Value):
    """What a resumed or forked conversation already holds."""

    until: float = 0.0  # when it was last briefed
    sessions: tuple[str, ...] = ()  # whose work it contains


class WorkItem(Value):
    handoff: Handoff  # only the parts that tell of this work, if its session left other work too
    work: Work | None  # None if the session has left only a compaction summary
    running: bool  # in another terminal
    source: str = ""  # its host's title, unless that goes without saying


def is_open(item: WorkItem) -> bool:
    return item.work is not None and threads.is_open(item.work)


def id_of(item: WorkItem) -> int:
    if item.work and item.work.thread.state != State.DONE:
        return item.work.thread.id
    return item.handoff.parts[0].id


class Overview:
    """`lead` is laid out, in full if it is open. `first` is what there is to pick up."""

    def __init__(self, db: Database, open_work: OpenWork, known: Known, wanted: str) -> None:
        """The handoff of the session `wanted` leads, even if that session is still running."""
        self._db, self._open_work, self._reader, self._known = db, open_work, open_work.reader, known
        self.reader_host = (self._reader and self._reader.host) or hosts.DEFAULT
        found = open_work.in_view()
        in_view = list(
            filter(None, (self._item(work.session, work) for work in found.first if self._is_news(work.session)))
        )
        ranked = handoff.ranked(db, open_work.project.id, open_work.branch, _SESSIONS_TRIED)
        recent = list(filter(self._is_news, ranked))
        self.first = next((item for item in in_view if not item.running and not _is_merged(item)), None)
        chosen = self._of_session(sessions.find(db, wanted)) or self._own()
        if chosen and is_open(chosen):
            self.first = chosen
        self.lead = chosen or self.first or self._last_to_work(recent)
        others = [item for item in in_view if not _is_same(item, self.lead)]
        self.others = _few(others)
        self.unlisted = len(others) - len(self.others) + (0 if known.until else found.more)
        self.set_aside = 0 if known.until else found.set_aside
        self.latest = self._latest(recent)

    def _is_news(self, session: Session) -> bool:
        return session.active_at > self._known.until and session.id not in self._known.sessions

    def _item(self, session: Session, work: Work | None) -> WorkItem | None:
        found = handoff.load(self._db, session)
        if found is None:
            return None
        source = handoff.host_title(session)
        if self.reader_host == session.host == hosts.DEFAULT:  # those who use no other are not told on every line
            source = ""
        running = handoff.is_running(self._db, session) and self._open_work.is_elsewhere(session)
        return WorkItem(
            handoff=self._parts_about(work, found) if work else found, work=work, running=running, source=source
        )

    def _parts_about(self, work: Work, whole: Handoff) -> Handoff:
        """A list and the unsummarised work of the same session are shown side by side, and never as one."""
        if threads.is_list(work):
            if work is self._open_work.of_session(work.session.id):
                return whole
            return Handoff(session=work.session, parts=[work.memory], record=Record(), record_memory=None)
        last = step_lists.last_of_session(self._db, work.session.id)
        if last and last.steps:
            whole.parts = [part for part in whole.parts if part.kind != "summary"] or [work.memory]
        return whole

    def _is_the_reader(self, session: Session) -> bool:
        return self._reader is not None and session.id == self._reader.id

    def _of_session(self, session: Session | None) -> WorkItem | None:
        if session is None:
            return None
        return self._item(session, self._open_work.of_session(session.id))

    def _own(self) -> WorkItem | None:
        """After a compaction, the reader's own work leads."""
        reader = self._reader
        if reader and reader.importance is Importance.WORK and self._is_news(reader):
            return self._of_session(reader)
        return None

    def _last_to_work(self, recent: list[Session]) -> WorkItem | None:
        """With nothing to pick up: the latest working session, whatever its age, unless it has a line."""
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
    return other is not None and id_of(other) == id_of(item)


def _is_merged(item: WorkItem) -> bool:
    return item.work is not None and bool(item.work.thread.merged)


def _few(items: list[WorkItem]) -> list[WorkItem]:
    """Neither scripts nor merged branches crowd out the rest."""
    scripted = [item for item in items if item.work and item.work.thread.scripted]
    crowd = scripted[_MOST_SCRIPTED:] + list(filter(_is_merged, items))[_MOST_MERGED:]
    return [item for item in items if not any(item is other for other in crowd)][:_MOST_LINES]
