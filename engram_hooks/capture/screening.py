"""Which of a transcript's steps must not be read, because memory was off where or when they were written."""

import os

from engram_hooks.project.exclusion import Exclusion
from engram_hooks.steps import Kind, Origin, Step
from engram_hooks.store import disabled, pauses, projects
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session


class Screen:
    def __init__(self, db: Database, session: Session) -> None:
        self._exclusion = Exclusion(db)
        self._pauses = self._exclusion.pauses_of(projects.get(db, session.project_id))
        self._pauses += disabled.of_session(db, session.id)

    def paused_since(self, moment: float) -> bool:
        return any(pause.ended > moment for pause in self._pauses)

    def is_off(self, folder: str, at: float) -> bool:
        return self._exclusion.is_in_force(at) and self._exclusion.covers(folder, at)

    def excludes(self, step: Step, origin: Origin) -> bool:
        at, exclusion = origin.at or now(), self._exclusion
        if pauses.cover(self._pauses, at):
            return True
        if not exclusion.is_in_force(at):
            return False
        paths = [origin.cwd, step.path, *(step.files or ())]
        if any(exclusion.covers(os.path.join(origin.cwd, path), at) for path in paths if path):
            return True
        command = {Kind.CALL: step.detail, Kind.COMMAND: step.text}.get(step.kind, "")
        return exclusion.covers_command(command, origin.cwd, at)
