"""Which of a transcript's entries must not be read, because memory was off where or when they were written.

A turn is left out from its first such entry to its end, since the answer is about what came before. That goes for what
the turn's subagents saw too. The bookmark keeps this state from one read to the next.
"""

import os
from collections.abc import Sequence

from engram_hooks.entries import Entry, Kind, Origin
from engram_hooks.journal.rows import Rows
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.protocol.journal import Stopped
from engram_hooks.store import disabled, pauses, projects
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session

_LEFT_OUT = "[not recorded: memory was off]"


class Screen:
    def __init__(self, db: Database, session: Session, rows: Rows, erased_at: float) -> None:
        """The person has erased what the session did up to `erased_at`."""
        self._session, self._rows, self._erased_at = session, rows, erased_at
        self._mark = rows.bookmark
        self._exclusion = Exclusion(db)
        self._reached: dict[tuple[str, str], list[str]] = {}
        self._pauses = self._exclusion.pauses_of(projects.get(db, session.project_id), session.root)
        self._pauses += disabled.of_session(db, session.id)

    def is_off_now(self, folder: str) -> bool:
        return self._exclusion.off_now(None, folder) is not None

    def nothing_was_ever_off(self) -> bool:
        return not (self._pauses or self._exclusion.applies_since(0))

    def is_erased(self, origin: Origin) -> bool:
        return 0 < origin.at <= self._erased_at

    def excludes(self, entry: Entry, origin: Origin) -> bool:
        """The entry by itself."""
        at, exclusion = origin.at or now(), self._exclusion
        if pauses.cover(self._pauses, at):
            return True
        if not exclusion.is_in_force(at):
            return False
        from engram_hooks.journal import mentions

        given = [entry.arguments, entry.path, _one_in_each_folder(entry.files or ())]
        if entry.kind is Kind.COMMAND:
            given.append(entry.text)
        elif entry.kind is Kind.REQUEST:  # the host attaches the files that a prompt names with @
            given += [word[1:] for word in entry.detail.split() if word.startswith("@")]
        for count, folder in enumerate(mentions.folders(given, origin.cwd, self._reached)):
            if count == mentions.MOST_FOLDERS or exclusion.covers(folder, at):
                return True
        return False

    def excludes_turn(self, entry: Entry, origin: Origin) -> bool:
        """For each entry of the main conversation, in order."""
        mark = self._mark
        if entry.kind is Kind.REQUEST:
            mark.excluding = mark.excludes_next_turn or self.excludes(entry, origin)
            mark.has_excluded |= mark.excluding
            mark.excludes_next_turn = False
        elif entry.kind is Kind.NOTICE and entry.arguments and self.excludes(entry, origin):
            mark.excludes_next_turn = True  # the person ran a command there, and is about to ask about its output
            self._leave_out_the_rest(origin.at)
        elif entry.kind is Kind.TITLE or mark.excluding:
            pass
        elif self.excludes(entry, origin) or self._subagent_saw_excluded(until=origin.at):
            self._leave_out_the_rest(origin.at)
        return mark.excluding

    def excludes_title(self) -> bool:
        """A title has no time of its own, so it could name any work that was erased or left out."""
        mark = self._mark
        if self._erased_at or mark.parent or mark.has_excluded or not self._rows.turn:
            return True
        return any(pause.ended > self._session.started_at for pause in self._pauses)

    def excludes_subagents(self, entry: Entry, origin: Origin) -> bool:
        """For each entry of a subagent's, before the main transcript is read that far."""
        if self.is_erased(origin):
            return True
        mark, is_excluded = self._mark, self.excludes(entry, origin)
        if is_excluded:
            mark.subagents_excluded_at, mark.has_excluded = [*mark.subagents_excluded_at, origin.at], True
        return is_excluded

    def reached_the_end(self) -> None:
        """Of the main transcript. A subagent of the last turn may have gone on after that turn's latest entry."""
        if self._subagent_saw_excluded(until=float("inf")):
            self._leave_out_the_rest(self._rows.at)
        self._mark.subagents_excluded_at = ()

    def _subagent_saw_excluded(self, until: float) -> bool:
        """In this turn."""
        began = self._rows.turn.at if self._rows.turn else 0
        return any(began <= at <= until for at in self._mark.subagents_excluded_at)

    def _leave_out_the_rest(self, at: float) -> None:
        turn = self._rows.turn
        is_under_way = turn is not None and turn.stopped in (Stopped.UNANSWERED, Stopped.MID_TURN)
        if is_under_way and not self._mark.excluding:
            self._rows.take(Entry(kind=Kind.ANSWER, text=_LEFT_OUT), at)
        self._mark.excluding = self._mark.has_excluded = True


def _one_in_each_folder(files: Sequence[str]) -> list[str]:
    return list({os.path.dirname(path): path for path in files}.values())
