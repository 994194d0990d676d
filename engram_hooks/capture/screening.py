"""Which of a transcript's entries must not be read, because memory was off where or when they were written."""

from engram_hooks.entries import Entry, Kind, Origin
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.store import disabled, pauses, projects
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session

_MOST_FOLDERS = 2000  # that one entry names. An entry that names more is left out unexamined


class Screen:
    def __init__(self, db: Database, session: Session) -> None:
        self._exclusion = Exclusion(db)
        self._pauses = self._exclusion.pauses_of(projects.get(db, session.project_id), session.root)
        self._pauses += disabled.of_session(db, session.id)

    def paused_since(self, moment: float) -> bool:
        return any(pause.ended > moment for pause in self._pauses)

    def is_off_now(self, folder: str) -> bool:
        return self._exclusion.off_now(None, folder) is not None

    def may_exclude_since(self, moment: float) -> bool:
        return self._exclusion.applies_since(moment)

    def excludes(self, entry: Entry, origin: Origin) -> bool:
        at, exclusion = origin.at or now(), self._exclusion
        if pauses.cover(self._pauses, at):
            return True
        if not exclusion.is_in_force(at):
            return False
        from engram_hooks.capture import mentions

        given = [entry.arguments, entry.path, entry.files]
        if entry.kind is Kind.COMMAND:
            given.append(entry.text)
        elif entry.kind is Kind.REQUEST:  # the host attaches the files that a prompt names with @
            given += [word[1:] for word in entry.detail.split() if word.startswith("@")]
        for count, folder in enumerate(mentions.folders(given, origin.cwd)):
            if count == _MOST_FOLDERS or exclusion.covers(folder, at):
                return True
        return False
