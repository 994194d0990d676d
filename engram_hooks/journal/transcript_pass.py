"""One pass over what is new in a session's transcripts. It writes nothing.

An entry is left out if it is:

repeated   A turn's key is unique in the store. So a fork, whose transcript repeats its parent's turns, does not count
           them again. Nor does a transcript that was rewritten, or one whose record came by an import.
erased     It is no later than a record that was erased.
excluded   Memory was off for it, as `off_filter.py` judges.

A fork repeats the turns that its parent had with memory off, and does not say whose they were. So the keys of those
turns get tombstones before the fork is read.
"""

import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from engram_hooks import hosts
from engram_hooks.hosts.entries import RAN, Entry, Kind, Origin
from engram_hooks.journal import session_secrets
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.journal.off_filter import OffFilter
from engram_hooks.journal.rows import Rows
from engram_hooks.project import identity, paths
from engram_hooks.project.git import Checkout
from engram_hooks.store import facts, pauses, sessions, tombstones, turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import EditedFile
from engram_hooks.store.pauses import Pause
from engram_hooks.store.sessions import Session
from engram_hooks.store.turns import Stopped
from engram_hooks.text import limits
from engram_hooks.text.strings import digest

if TYPE_CHECKING:
    from engram_hooks.journal.commands import Commands

_LONGEST_KEY = 100
_ROUNDING = 0.001  # of a time in an export
_WORK = (Kind.CALL, Kind.EDIT, Kind.COMMAND)


def is_folder(path: str) -> bool:
    return os.path.isabs(path) and os.path.isdir(path)


class TranscriptPass:
    def __init__(self, db: Database, session: Session, record_id: int, deadline: float) -> None:
        self.db, self.session, self.deadline = db, session, deadline
        self.bookmark = Bookmark(session.bookmark)
        self.rows = Rows(db, record_id, self.bookmark)
        self.transcripts = hosts.transcripts(session.host)
        self.path = self.transcripts.locate(session.transcript)
        self.finished = True
        self.compactions: list[tuple[str, float]] = []
        self.excluded_keys: list[str] = []  # of turns that get no row, and that a fork must not bring in
        self.move: Origin | None = None  # reading stops where the person took the session to another project
        self.branch = session.branch
        self._erased_at = tombstones.erased_at(db, "record", session.id)
        self._off_filter = OffFilter(db, session, self.rows, self._erased_at)
        self._keys: set[str] = set()  # that this pass has met
        self._absolute: dict[str, str] = {}  # the paths that `_relative` was given, by what it made of them
        self._roots: dict[str, str] = {}
        self._commands: Commands | None = None
        self._unfinished: dict[str, float] = {}  # when each command without a result set out, by its id

    def read(self, siblings: Sequence[str]) -> None:
        """A subagent can taint the session, so it is examined first. It can repeat a secret, so it is read last."""
        subagents = [*self.transcripts.subagent_transcripts(self.path), *siblings]
        for path in subagents:
            if self.finished and self._off_filter.is_needed:
                self._examine_subagent(path)
        if self.finished:
            self._read_main()
        if self.finished:
            self._off_filter.reached_the_end()
        delegated = []
        for path in subagents:
            if self.finished:
                delegated += self._read_subagent(path)
        for entry, origin in sorted(delegated, key=lambda pair: pair[1].at):
            if not (self.move and origin.at > self.move.at):
                self._take_work(entry, origin, by_subagent=True)

    @property
    def trusts_a_payload(self) -> bool:
        """A payload can be ahead of the transcript, and so of the tool's result that would have tainted the session."""
        mark = self.bookmark
        return self.finished and not (
            self.move or mark.excluding or mark.skipping or self._off_filter.is_anything_off()
        )

    def _examine_subagent(self, path: str) -> None:
        cursor = self.bookmark.examined.setdefault(os.path.basename(path), {})
        if cursor.get("offset") != self.transcripts.size(path):
            reader = self.transcripts.read(path, cursor, self.deadline, with_outputs=True)
            for entry, origin in reader:
                self._off_filter.examine(entry, origin)
            self.finished = reader.finished and time.monotonic() <= self.deadline

    def _read_subagent(self, path: str) -> list[tuple[Entry, Origin]]:
        """A subagent's work counts, but not its words."""
        mark, name = self.bookmark, os.path.basename(path)
        if not mark.is_behind(name, self.transcripts.size(path)):
            return []
        reader, found = self.transcripts.read(path, mark.cursors.setdefault(name, {}), self.deadline), []
        for entry, origin in reader:
            if entry.kind is Kind.CALL:
                session_secrets.note(self.db, self.session, mark, entry, path, by_subagent=True)
            is_repeated = reader.restarted and origin.at <= self.session.active_at
            if not is_repeated and self._is_a_subagents_work(entry, origin):
                found.append((entry._replace(arguments=None), origin))  # which can be a whole file
        self.finished = reader.finished and time.monotonic() <= self.deadline
        return found

    def _is_a_subagents_work(self, entry: Entry, origin: Origin) -> bool:
        """That is to be kept. After a pause its commands can repeat what was left out, as a compaction summary can."""
        if self._is_known(origin) or self._off_filter.is_erased(origin) or self._off_filter.excludes(origin):
            return False
        return entry.kind is Kind.EDIT or (entry.kind in _WORK and not self.bookmark.has_excluded)

    def _read_main(self) -> None:
        mark, last_at = self.bookmark, self.bookmark.last_at
        reader = self.transcripts.read(
            self.path, mark.cursors.setdefault("", {}), self.deadline, self._off_filter.is_needed
        )
        for entry, origin in reader:
            if reader.restarted:
                mark.known_until = max(mark.known_until, last_at)
            self._off_filter.examine(entry, origin)
            session_secrets.note(self.db, self.session, mark, entry, self.path)
            if entry.handed_by:
                self._inherit_a_taint(sessions.find(self.db, entry.handed_by))
            if entry.kind is Kind.MOVE:
                if self._is_move_to_follow(origin):
                    self.move = origin
                    return
            elif origin.subagent:
                if not mark.skipping and self._is_a_subagents_work(entry, origin):
                    self._take_work(entry, origin, by_subagent=True)
            elif entry.kind is not Kind.OUTPUT:
                entry = _with_keys(self.db, entry)
                if self._is_to_be_taken(entry, origin):
                    self._take(entry, origin)
        self.finished = reader.finished

    def _is_known(self, origin: Origin) -> bool:
        return 0 < origin.at <= self.bookmark.known_until

    def _is_to_be_taken(self, entry: Entry, origin: Origin) -> bool:
        if self._off_filter.is_erased(origin) or (entry.kind is Kind.TITLE and self._off_filter.excludes_title()):
            return False
        is_repeated = _has_a_key(entry) and self._is_repeated(entry)
        is_excluded = self._off_filter.excludes_turn(entry, origin)
        if is_excluded and _has_a_key(entry) and not is_repeated:
            self.excluded_keys.append(entry.id)
        return not (is_excluded or is_repeated or self.bookmark.skipping or self._is_known(origin))

    def _is_repeated(self, entry: Entry) -> bool:
        """For an entry with a key. If it is, so is what follows it, and the bookmark is told how far."""
        mark = self.bookmark
        record_id = turns.record_with_key(self.db, entry.id) or facts.record_with_mark(self.db, entry.id)
        owner = sessions.of_memory(self.db, record_id) if record_id else None
        if entry.id in self._keys or (owner and owner.id == self.session.id):  # the turn may have gone on since
            mark.skipping, mark.known_until = False, mark.last_at
            return True
        mark.skipping = bool(record_id or tombstones.erased_at(self.db, "turn", entry.id))
        mark.parent = owner.id if owner else mark.parent
        mark.has_excluded |= mark.skipping and not record_id  # it was left out of its own session, or erased
        self._inherit_a_taint(owner)
        if not mark.skipping:
            self._keys.add(entry.id)
        return mark.skipping

    def _inherit_a_taint(self, earlier: Session | None) -> None:
        """From the session that this one was forked from, or whose plan it carries out."""
        if earlier and (tainted_at := Bookmark(earlier.bookmark).tainted_at):
            self._off_filter.taint(tainted_at)

    def _is_move_to_follow(self, origin: Origin) -> bool:
        """A move into a folder that is off has tainted the session."""
        # A move that was followed left a tombstone of its own time, so only the latest one passes.
        is_past = self.bookmark.skipping or origin.at < self._erased_at - _ROUNDING
        if (
            is_past
            or not (origin.at and is_folder(origin.cwd))
            or self._off_filter.is_off_now(origin.cwd)
            or self.bookmark.tainted_at
        ):
            return False
        project = identity.find(self.db, origin.cwd)
        return project is None or project.id != self.session.project_id

    def _take(self, entry: Entry, origin: Origin) -> None:
        self.bookmark.cwd = origin.cwd or self.bookmark.cwd
        if origin.branch:
            self.branch = "" if origin.branch == "HEAD" else origin.branch
        if entry.kind is Kind.CALL and entry.path:
            entry = entry._replace(path=self._relative(entry.path, origin.cwd))
        self.rows.take(entry, origin.at)
        self._unfinished.pop(entry.id, None)
        if entry.kind is Kind.CALL and entry.text == RAN and entry.awaited:
            self._unfinished[entry.id] = self.rows.at
        if entry.kind is Kind.COMPACTION and 0 < len(entry.text) <= limits.CONTENT:
            self.compactions.append((entry.text, self.rows.at))
        self._take_work(entry, origin, by_subagent=False)

    def _take_work(self, entry: Entry, origin: Origin, by_subagent: bool) -> None:
        at = self.rows.at
        if by_subagent:
            at = min(origin.at or at, time.time())
        if entry.kind is Kind.CALL and by_subagent:
            self.rows.called(entry, at, by_subagent)
        elif entry.kind is Kind.EDIT:
            change = EditedFile(path=self._relative(entry.path, origin.cwd), at=at, deleted=entry.deleted)
            self.rows.edited(change, by_subagent)
        elif entry.kind is Kind.COMMAND:
            self._shell().take(entry, origin.cwd or self.session.root, at, by_subagent)

    def settle(self, checkout: Checkout | None) -> None:
        """Leave the rows ready to store. Git may be asked about `checkout`."""
        if self.finished and self.rows.turn and self.rows.turn.stopped == Stopped.MID_TURN:
            for began in self._unfinished.values():
                self._shell().take_unfinished(began)
        if self._commands or self.bookmark.awaits_git():
            self._shell().settle(checkout)
        self.rows.finish()

    def _shell(self) -> "Commands":
        if self._commands is None:
            from engram_hooks.journal.commands import Commands  # most turns run none

            self._commands = Commands(self.db, self.session.project_id, self.rows, self._relative)
        return self._commands

    def _relative(self, path: str, cwd: str) -> str:
        if cwd not in self._roots:
            self._roots[cwd] = self.session.root
            if is_folder(cwd):
                self._roots[cwd] = identity.work_tree(self.session.root, cwd).root
        roots = [_as_prefix(self._roots[cwd]), _as_prefix(self.session.root)]
        path = paths.with_slashes(path)
        if not path.startswith(tuple(roots)) and is_folder(os.path.dirname(path)):
            folder, name = os.path.split(path)  # perhaps the project's, through a symlink or in another case
            path = paths.with_slashes(os.path.join(paths.real(folder), name))
        if cwd and not is_folder(cwd):  # written on another machine, or in a folder that is gone
            roots.append(_as_prefix(cwd))
        for root in roots:
            if path.startswith(root):
                relative = self.transcripts.without_worktree("/" + path.removeprefix(root)).removeprefix("/")
                self._absolute[relative] = path
                return relative
        return path

    def absolute(self, path: str, root: str) -> str:
        """For a path that this pass has seen edited. What git named is from `root`."""
        return self._absolute.get(path) or os.path.join(root, path)


def _has_a_key(entry: Entry) -> bool:
    return bool(entry.id) and entry.kind in (Kind.REQUEST, Kind.COMPACTION, Kind.REWIND)


def _with_keys(db: Database, entry: Entry) -> Entry:
    """With its id and its parent as the store has them."""
    if not _has_a_key(entry):
        return entry
    return entry._replace(id=_key_of(db, entry), parent=_as_key(entry.parent))


def _key_of(db: Database, entry: Entry) -> str:
    """A checksum is of the redacted text, or a secret could be guessed against it."""
    if entry.is_keyed_by_text:
        return f"{entry.id}:{digest(db.clean(entry.text)):08x}"
    return _as_key(entry.id)


def _as_key(id: str) -> str:
    return id.encode(errors="replace").decode()[:_LONGEST_KEY]


def _as_prefix(folder: str) -> str:
    return paths.with_slashes(folder).rstrip("/") + "/"


def before_the_first_read(db: Database, session: Session) -> None:
    """A session is a fork if its transcript opens with something older than the session."""
    transcripts = hosts.transcripts(session.host)
    if path := transcripts.locate(session.transcript):
        first = next((origin.at for _, origin in transcripts.read(path, {}, math.inf) if origin.at), math.inf)
        if first < session.started_at:
            rule_out_disabled_turns(db, session.host, since=first)


def rule_out_disabled_turns(db: Database, host_name: str, since: float = 0) -> None:
    """Of the host's transcripts that were written after `since`."""
    transcripts, paused = hosts.transcripts(host_name), pauses.of_every_session(db)
    past = transcripts.past_sessions() if paused else {}
    keys = []
    for id in paused.keys() & past.keys():
        with suppress(OSError):  # it has just been removed
            if transcripts.last_written(path := past[id][0]) >= since:
                keys += _keys_of_paused_turns(db, host_name, path, paused[id])
    with db.write():
        for key in keys:
            tombstones.add(db, "turn", key)


def _keys_of_paused_turns(db: Database, host_name: str, path: str, paused: list[Pause]) -> list[str]:
    found = []
    with session_secrets.of_session(db, None):
        for entry, origin in hosts.transcripts(host_name).read(path, {}, math.inf):
            session_secrets.learn(db, entry, origin.cwd)  # so that a key is the one that the fork will have
            if entry.id and entry.kind in (Kind.REQUEST, Kind.COMPACTION) and pauses.cover(paused, origin.at):
                found.append(_key_of(db, entry))
    return found
