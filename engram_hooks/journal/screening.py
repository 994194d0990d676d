"""Which of a transcript's entries must not be read, because memory was off where or when they were written.

paused   Memory was off for the session itself. A turn is left out from its first such entry to its end.
sealed   A tool has named a path in another folder that is off. The model can repeat what it saw there at any later
         time, so nothing more of the session is kept.

The bookmark keeps this state from one read to the next.
"""

import os
from collections.abc import Iterable, Sequence

from engram_hooks.entries import RAN, Entry, Kind, Origin
from engram_hooks.journal.rows import Rows
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.protocol.journal import Stopped
from engram_hooks.store import disabled, pauses, projects
from engram_hooks.store.database import Database, now
from engram_hooks.store.pauses import Pause
from engram_hooks.store.sessions import Session

_LEFT_OUT = "[not recorded: memory was off]"
_MOST_FOLDERS = 20_000  # that one entry names. One that names more seals the session unexamined
_MOST_STARTS = 16  # of the folders that the latest calls have named


class Screen:
    def __init__(self, db: Database, session: Session, rows: Rows, erased_at: float) -> None:
        """The person has erased what the session did up to `erased_at`."""
        self._session, self._rows, self._erased_at = session, rows, erased_at
        self._mark = rows.bookmark
        self._exclusion = Exclusion(db)
        self._own = self._exclusion.over(projects.get(db, session.project_id), session.root)
        self._pauses = [pause for pause in self._exclusion.pauses_of(self._own) if not _is_misdated(pause, session)]
        self._pauses += disabled.of_session(db, session.id)
        self._reached: dict[tuple[str, str], list[str]] = {}
        self._starts: list[str] = []  # from which a tool's output may give its paths
        self.is_needed = not self._mark.sealed_at and self._exclusion.applies_since(self._mark.last_at)

    def is_off_now(self, folder: str) -> bool:
        return self._exclusion.off_now(None, folder) is not None

    def is_anything_off(self) -> bool:
        return self._exclusion.is_in_force(now())

    def is_erased(self, origin: Origin) -> bool:
        return 0 < origin.at <= self._erased_at

    def examine(self, entry: Entry, origin: Origin) -> None:
        """For every entry, a subagent's too. It may seal the session."""
        at = origin.at or now()
        if 0 < self._mark.sealed_at <= at or not self._exclusion.is_in_force(at):
            return
        for count, folder in enumerate(self._folders_named(entry, origin.cwd)):
            off = self._exclusion.covering(folder, at, besides=self._own)
            if off or count == _MOST_FOLDERS:
                self.seal(at)
                self._mark.sealed_by = off.name if off else ""
                return

    def seal(self, at: float) -> None:
        self._mark.sealed_at, self._mark.has_excluded = min(at, self._mark.sealed_at or at), True

    def _folders_named(self, entry: Entry, cwd: str) -> Iterable[str]:
        from engram_hooks.journal import mentions

        if entry.kind in (Kind.OUTPUT, Kind.COMMAND, Kind.NOTICE):
            yield from mentions.in_output(entry.detail, cwd, self._starts)
        given = [entry.arguments, entry.path, _one_in_each_folder(entry.files or ())]
        if entry.kind is Kind.COMMAND:
            given.append(entry.text)
        elif entry.kind is Kind.REQUEST:  # the host attaches the files that a prompt names with @
            given += [word[1:] for word in entry.detail.split() if word.startswith("@")]
        is_shell = entry.kind in (Kind.COMMAND, Kind.NOTICE) or entry.text == RAN
        for folder in mentions.in_input(given, cwd, is_shell, self._reached):
            yield folder
            if folder not in self._starts:
                self._starts = [*self._starts, folder][-_MOST_STARTS:]

    def excludes(self, origin: Origin) -> bool:
        """By its time alone."""
        at = origin.at or now()
        return 0 < self._mark.sealed_at <= at or pauses.cover(self._pauses, at)

    def excludes_turn(self, entry: Entry, origin: Origin) -> bool:
        """For each entry of the main conversation, in order."""
        mark = self._mark
        if entry.kind is Kind.TITLE or (mark.excluding and mark.sealed_at):
            return mark.excluding
        if entry.kind is Kind.REQUEST:
            mark.excluding = self.excludes(origin)
            mark.has_excluded |= mark.excluding
        elif self.excludes(origin):
            self._leave_out_the_rest(origin.at)
        return mark.excluding

    def excludes_title(self) -> bool:
        """A title has no time of its own, so it could name any work that was erased or left out."""
        mark = self._mark
        if self._erased_at or mark.parent or mark.has_excluded or not self._rows.turn:
            return True
        return any(pause.ended > self._session.started_at for pause in self._pauses)

    def reached_the_end(self) -> None:
        """Of the main transcript. A subagent may have sealed the session after its latest entry."""
        if self._mark.sealed_at:
            self._leave_out_the_rest(self._rows.at)

    def _leave_out_the_rest(self, at: float) -> None:
        turn = self._rows.turn
        is_under_way = turn is not None and turn.stopped in (Stopped.UNANSWERED, Stopped.MID_TURN)
        if is_under_way and not self._mark.excluding:
            self._rows.take(Entry(kind=Kind.ANSWER, text=_LEFT_OUT), at)
        self._mark.excluding = self._mark.has_excluded = True


def _is_misdated(pause: Pause, session: Session) -> bool:
    """No session is briefed while memory is off. If this one was within the pause, a fast clock dated its end."""
    return pause.ended != pauses.OPEN and pause.began < session.started_at <= session.briefed_at < pause.ended


def _one_in_each_folder(files: Sequence[str]) -> list[str]:
    return list({os.path.dirname(path): path for path in files}.values())
