"""One pass over what is new in a session's transcripts.

An entry is left out if it is:

claimed    Each turn belongs to the first session to read it. So a fork, whose transcript repeats its parent's
           records, and a transcript that was rewritten do not count the same work twice.
erased     It is no later than a record that was deleted or forgotten.
known      An imported record covers it.
abandoned  The person rewound its turn.
excluded   Memory was off for it, as `screening.py` judges.
"""

import os
from collections.abc import Sequence

from engram_hooks import hosts
from engram_hooks.entries import RAN, Entry, Kind, Origin
from engram_hooks.journal import bookmark, rewinds
from engram_hooks.journal.recorder import Recorder
from engram_hooks.journal.rewinds import Rewind
from engram_hooks.journal.screening import Screen
from engram_hooks.project import identity, paths
from engram_hooks.project.git import Checkout
from engram_hooks.protocol import limits, record
from engram_hooks.protocol.record import Attempt, Change, Stopped
from engram_hooks.store import claims, memories, tombstones
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Outdated
from engram_hooks.store.sessions import Activity, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_hooks.journal.commands import Commands

_LONGEST_ID = 100
_ROUNDING = 0.001  # of a time in an export


def recorder_of(db: Database, session: Session) -> Recorder:
    """It goes on from the session's record, unless the transcript is to be read from its start."""
    mark, found = bookmark.load(session.bookmark), record.Record()
    if mark.entries and (stored := memories.record_of(db, session.id)):
        found = record.load(stored.sections)
        found.summarised = stored.standing == Outdated.PAST
    return Recorder(mark, found, Activity(**vars(session.work)), db.clean)


def is_folder(path: str) -> bool:
    return os.path.isabs(path) and os.path.isdir(path)


class TranscriptPass:
    def __init__(self, db: Database, session: Session, deadline: float) -> None:
        self.db, self.session, self.deadline = db, session, deadline
        self.recorder = recorder_of(db, session)
        self.bookmark = self.recorder.bookmark
        self.host = hosts.get(session.host)
        self.path = self.host.locate(session.transcript)
        self.finished = True
        self.claimed: set[str] = set()
        self.compactions: list[tuple[str, float]] = []
        self.rewind: Rewind | None = None  # reading stops at one, and has to start again
        self.move: Origin | None = None  # reading also stops where the person took the session to another project
        self.branch = session.branch
        self._erased_at = max(tombstones.erased_at(db, "record", session.id), self.bookmark.deleted_at)
        self._screen = Screen(db, session, self.recorder, self._erased_at)
        self._absolute: dict[str, str] = {}  # the paths that `_relative` was given, by what it made of them
        self._roots: dict[str, str] = {}
        self._commands: Commands | None = None
        self._unfinished: dict[str, float] = {}  # when each command without a result set out, by its id

    def read(self, siblings: Sequence[str]) -> None:
        subagents = [*self.host.subagent_transcripts(self.path), *siblings]
        self.finished = self._screen.look_through_subagents(subagents, self.deadline)
        if self.finished:
            self._read_main()
        if self.finished:
            self._screen.reached_the_end()
        for path in subagents:
            if self.finished and not self.rewind:
                self._read_subagent(path)

    def _read_subagent(self, path: str) -> None:
        mark, name = self.bookmark, os.path.basename(path)
        if not bookmark.is_behind(mark, name, self.host.size(path)):
            return
        reader = self.host.read(path, mark.cursors.setdefault(name, {}), self.deadline)
        for entry, origin in reader:
            is_repeated = reader.restarted and origin.at <= self.session.active_at  # in a rewritten file
            if not (is_repeated or self._is_left_out(entry, origin) or rewinds.covers(mark, origin.at)):
                self._take_subagents(entry, origin)
        self.finished = reader.finished
        if self.finished:
            mark.screened.pop(name, None)

    def settle(self, checkout: Checkout | None) -> None:
        """Leave the record ready to store. Git may be asked about `checkout`."""
        if self.finished and self.recorder.record.stopped == Stopped.MID_TURN:
            for began in self._unfinished.values():
                self._shell().take_unfinished(began)
        if self._commands or bookmark.awaits_git(self.bookmark):
            self._shell().settle(checkout)
        self.recorder.finish()

    def _is_left_out(self, entry: Entry, origin: Origin) -> bool:
        """For a subagent's entry."""
        is_after_move = self.move is not None and origin.at > self.move.at
        is_known = 0 < origin.at <= self.bookmark.known_until
        return is_after_move or is_known or self._screen.is_erased(origin) or self._screen.excludes(entry, origin)

    def _read_main(self) -> None:
        mark = self.bookmark
        reader = self.host.read(self.path, mark.cursors.setdefault("", {}), self.deadline)
        last_turn, last_at = mark.turn, mark.last_at
        for entry, origin in reader:
            if entry.kind is Kind.MOVE:
                if self._is_move_to_follow(origin):
                    self.move = origin
                    return
                continue
            if self._screen.is_erased(origin) or (entry.kind is Kind.TITLE and self._screen.excludes_title()):
                continue
            if origin.subagent:
                self._screen.look_at_subagent(entry, origin)
                if not (mark.skipping or mark.abandoned or self._is_left_out(entry, origin)):
                    self._take_subagents(entry, origin)
                continue
            if entry.id and entry.kind in (Kind.REQUEST, Kind.COMPACTION, Kind.REWIND):
                self._open_turn(entry, origin)
                if self.rewind:
                    return
            # In a rewritten file, the turn that was being read may have gone on.
            if reader.restarted and mark.turn == last_turn:
                mark.skipping = origin.at <= last_at
            is_known = mark.known_until and origin.at <= mark.known_until
            if not (self._screen.excludes_turn(entry, origin) or mark.skipping or mark.abandoned or is_known):
                self._take(entry, origin)
        self.finished = reader.finished
        if self.finished:
            self._pass_summary(float("inf"))

    def _is_move_to_follow(self, origin: Origin) -> bool:
        """A move into a folder that is off is not followed, or no hook would read on to see the move back."""
        # A move that was followed left a tombstone of its own time, so only the latest one passes.
        is_past = self.bookmark.skipping or origin.at < self._erased_at - _ROUNDING
        if is_past or not (origin.at and is_folder(origin.cwd)) or self._screen.is_off_now(origin.cwd):
            return False
        project = identity.find(self.db, origin.cwd)
        return project is None or project.id != self.session.project_id

    def _open_turn(self, entry: Entry, origin: Origin) -> None:
        mark = self.bookmark
        turn = entry.id.encode(errors="replace").decode()[:_LONGEST_ID]
        owner: str | None = self.session.id
        if turn not in self.claimed:
            owner = claims.owner(self.db, turn)
        mark.turn, mark.skipping = turn, owner is not None
        if owner is None and tombstones.erased_at(self.db, "turn", turn):  # in another store, or before a rewind
            mark.skipping = True
        elif owner is None:
            self.claimed.add(turn)
            if entry.parent and not 0 < origin.at <= mark.known_until:
                self.rewind = rewinds.follow(mark, entry.parent[:_LONGEST_ID], turn, origin.at)
        elif owner != self.session.id:
            mark.parent = owner

    def _pass_summary(self, at: float) -> None:
        """When the transcript is read again, the summary takes its place by its time."""
        if 0 < self.bookmark.summary_at < at:
            self.recorder.summarised()
            self.bookmark.summary_at = 0.0

    def _take(self, entry: Entry, origin: Origin) -> None:
        mark, recorder = self.bookmark, self.recorder
        self._pass_summary(origin.at)
        mark.last_at = max(mark.last_at, origin.at)
        mark.cwd = origin.cwd or mark.cwd
        if origin.branch:
            self.branch = "" if origin.branch == "HEAD" else origin.branch
        if entry.kind is Kind.CALL and entry.path:
            entry.path = self._relative(entry.path, origin.cwd)
        recorder.take(entry, origin.at)
        self._unfinished.pop(entry.id, None)
        if entry.kind is Kind.CALL and entry.text == RAN and entry.awaited:
            self._unfinished[entry.id] = recorder.at
        if entry.kind is Kind.COMPACTION and 0 < len(entry.text) <= limits.CONTENT:
            self.compactions.append((entry.text, origin.at))
        self._take_work(entry, origin, recorder.at, by_subagent=False)

    def _take_subagents(self, entry: Entry, origin: Origin) -> None:
        """A subagent's work counts, but not its words."""
        if entry.kind in (Kind.CALL, Kind.EDIT, Kind.COMMAND):
            self.bookmark.entries += 1
        if entry.kind is Kind.CALL:
            self.recorder.activity.calls += 1
        self._take_work(entry, origin, origin.at or self.recorder.at, by_subagent=True)

    def _take_work(self, entry: Entry, origin: Origin, at: float, by_subagent: bool) -> None:
        if entry.kind is Kind.EDIT:
            from engram_hooks.journal import recorded_work  # many turns edit nothing

            change = Change(path=self._relative(entry.path, origin.cwd), at=at, deleted=entry.deleted)
            recorded_work.edited(self.recorder, change)
        elif entry.kind is Kind.COMMAND:
            self._shell().take(entry, origin.cwd or self.session.root, at, by_subagent)

    def _shell(self) -> "Commands":
        if self._commands is None:
            from engram_hooks.journal.commands import Commands  # most turns run none

            records = memories.in_latest_records(self.db, self.session.project_id, "attempts")
            failed = [Attempt(**item) for _, items in records for item in items if item.get("error")]
            self._commands = Commands(self.recorder, self._relative, failed)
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
                relative = self.host.without_worktree("/" + path.removeprefix(root)).removeprefix("/")
                self._absolute[relative] = path
                return relative
        return path

    def edits(self, root: str) -> dict[str, Change]:
        """Those of this read, by absolute path. What git named is from `root`."""
        found = self.recorder.edited_paths.items()
        return {self._absolute.get(path) or os.path.join(root, path): change for path, change in found}


def _as_prefix(folder: str) -> str:
    return paths.with_slashes(folder).rstrip("/") + "/"
