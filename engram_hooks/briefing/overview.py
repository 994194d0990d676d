"""Choosing what a briefing tells of: the sessions that it quotes, the open work, and the earlier sessions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engram_hooks import hosts
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.work import handoff
from engram_hooks.work.handoff import Handoff
from engram_hooks.work.open_work import OpenWork, Work

_MOST_OPEN, _MOST_SCRIPTED, _MOST_MERGED = 10, 2, 3
_MOST_EARLIER = 5
_SESSIONS_TRIED = 20


class Known(NamedTuple):
    """What a resumed or forked conversation already holds."""

    until: float = 0.0  # when it was last briefed
    sessions: tuple[str, ...] = ()  # whose work it contains
    heard_rules: dict[str, int] | None = None  # as `Session.heard_rules`


class WorkItem(NamedTuple):
    """A session, or one of its lists."""

    handoff: Handoff
    work: Work | None  # None if the session has left only a compaction summary
    running: bool  # in another terminal
    is_own: bool = False  # it is the reader's
    branch: str = ""  # the session's, under the name that it has now
    source: str = ""  # its host's title, unless that goes without saying


def is_open(item: WorkItem) -> bool:
    return item.work is not None and item.work.is_open


def id_of(item: WorkItem) -> int:
    return item.work.thread.id if item.work else item.handoff.parts[0].id


class Overview:
    """`last` and `unfinished` are quoted. `others` is the rest of the open work, and `first` is to be picked up."""

    def __init__(self, db: Database, open_work: OpenWork, known: Known, wanted: str) -> None:
        """The session `wanted` is quoted as the last, even if it is still running."""
        self._db, self._open_work, self._reader, self._known = db, open_work, open_work.reader, known
        self.reader_host = (self._reader and self._reader.host) or hosts.DEFAULT
        found = open_work.in_view()
        items = (self._item(work.session, work) for work in found.first if self._is_news(work.session))
        self.open = list(filter(None, items))
        chosen = self._of_session(sessions.find(db, wanted) or self._reader_at_work())
        self.last = chosen or self._last_session()
        if chosen:
            self.open.sort(key=lambda item: item.handoff.session.id != chosen.handoff.session.id)
        waiting = [item for item in self.open if not (item.running or _is_merged(item))]
        self.first = next(iter(waiting), None)
        self.unfinished = self._unfinished_session(waiting)
        # A session that left nothing but an open list is told of with the open work.
        quoted = [item for item in (self.last, self.unfinished) if item and not (_is_list(item) and is_open(item))]
        self.quoted = sorted(quoted, key=lambda item: item.handoff.session.active_at)
        others = [item for item in self.open if id_of(item) not in map(id_of, quoted)]
        self.others = _few(others)
        self.unseen = 0 if known.until else found.more  # open, but not even in `open`
        self.unlisted = len(others) - len(self.others) + self.unseen
        self.set_aside = 0 if known.until else found.set_aside
        earlier = self._earlier_sessions()
        self.earlier, self.has_older_sessions = earlier[:_MOST_EARLIER], len(earlier) > _MOST_EARLIER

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
        is_own, branch = self._reader is not None and session.id == self._reader.id, session.branch
        if branch != self._open_work.branch:
            branch = self._open_work.git_state.name_now(branch)
        return WorkItem(handoff=found, work=work, running=running, is_own=is_own, branch=branch, source=source)

    def _of_session(self, session: Session | None) -> WorkItem | None:
        """It goes by its record, if it has one."""
        item = self._item(session, None) if session else None
        if item:
            named = item.handoff.record.memory if item.handoff.record else item.handoff.parts[0]
            if named.kind != "compaction":
                return item._replace(work=self._open_work.at(named.id))
        return item

    def _reader_at_work(self) -> Session | None:
        """After a compaction, the reader's own work leads."""
        reader = self._reader
        return reader if reader and reader.importance is Importance.WORK and self._is_news(reader) else None

    def _worth_telling(self, found: Iterable[Session]) -> Iterator[WorkItem]:
        """Not one that only exchanged greetings, nor one that only holds a `todo`."""
        for session in filter(self._is_news, found):
            item = self._of_session(session)
            if item is None or item.is_own:
                continue
            if record := item.handoff.record:
                if session.importance is Importance.WORK or not record.is_only_greetings():
                    yield item
            elif session.importance is Importance.WORK or item.work is None:
                yield item

    def _latest(self, attended: bool) -> list[Session]:
        kinds = (Importance.WORK, Importance.TALK)
        project_id = self._open_work.project.id
        found = (
            each for kind in kinds for each in sessions.latest(self._db, project_id, kind, attended, _SESSIONS_TRIED)
        )
        return _newest_first(found)[:_SESSIONS_TRIED]

    def _last_session(self) -> WorkItem | None:
        """The latest in this work tree that a person attended, or else the project's latest."""
        root = self._open_work.git_state.here.checkout.root
        here = sessions.latest_in(self._db, self._open_work.project.id, root, _SESSIONS_TRIED)
        found = self._worth_telling([*here, *self._latest(attended=True), *self._latest(attended=False)])
        return next((item for item in found if not item.running), None)

    def _unfinished_session(self, waiting: list[WorkItem]) -> WorkItem | None:
        """So that a quick question does not hide a crash."""
        found = next((item for item in waiting if item.handoff.session.attended and not _is_list(item)), None)
        return None if found is None or (self.last and id_of(found) == id_of(self.last)) else found

    def _earlier_sessions(self) -> list[WorkItem]:
        """Scripts can run all day, so only their latest run counts. One more than is shown tells of more."""
        told = {item.handoff.session.id for item in [*self.quoted, *self.others]}
        latest = _newest_first([*self._latest(attended=True), *self._latest(attended=False)[:1]])
        found = self._worth_telling(session for session in latest if session.id not in told)
        return [item for _, item in zip(range(_MOST_EARLIER + 1), found, strict=False)]


def _newest_first(found: Iterable[Session]) -> list[Session]:
    return sorted(found, key=lambda session: -session.active_at)


def _is_list(item: WorkItem) -> bool:
    return item.work is not None and item.work.is_list


def _is_merged(item: WorkItem) -> bool:
    return item.work is not None and bool(item.work.thread.merged)


def _few(items: list[WorkItem]) -> list[WorkItem]:
    """Neither scripts nor merged branches crowd out the rest."""
    scripted = [item for item in items if item.work and item.work.thread.scripted]
    crowd = scripted[_MOST_SCRIPTED:] + list(filter(_is_merged, items))[_MOST_MERGED:]
    return [item for item in items if not any(item is other for other in crowd)][:_MOST_OPEN]
