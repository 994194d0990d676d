"""Which of a transcript's steps must not be read, because memory was off where or when they were written."""

import os
import re

from engram_hooks.project.exclusion import Exclusion
from engram_hooks.steps import Kind, Origin, Step
from engram_hooks.store import disabled, pauses, projects
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session

_BARE_WORD = r"""[^\s;&|<>()='"`,]+"""  # also inside quotes and here-documents
_MOST_READ, _MOST_WORDS, _MOST_FOLDERS = 20_000, 200, 4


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

    def excludes(self, step: Step, origin: Origin) -> bool:
        at, exclusion = origin.at or now(), self._exclusion
        if pauses.cover(self._pauses, at):
            return True
        if not exclusion.is_in_force(at):
            return False
        command = {Kind.CALL: step.detail, Kind.COMMAND: step.text}.get(step.kind, "")
        if step.kind is Kind.REQUEST:  # the host attaches the files that a prompt names with @
            command = " ".join(word[1:] for word in step.detail.split() if word.startswith("@"))
        paths = [origin.cwd, step.path, *(step.files or ()), *_paths_in(command, origin.cwd)]
        return any(exclusion.covers(os.path.join(origin.cwd, path), at) for path in paths if path)


def _paths_in(command: str, cwd: str) -> set[str]:
    """Whatever may be a path, from each folder that the command visits. A script can still reach others."""
    from engram_hooks.capture import shell

    command = command[:_MOST_READ].replace("${HOME}", "~").replace("$HOME", "~")
    programs = shell.programs(command)
    words = [word for program in programs for word in program.words[1:]] + re.findall(_BARE_WORD, command)
    named = [word for word in dict.fromkeys(words) if _may_be_a_path(word, cwd)][:_MOST_WORDS]
    folders = list(dict.fromkeys(["", *(program.folder for program in programs)]))[:_MOST_FOLDERS]
    return {os.path.expanduser(shell.resolved(folder, word)) for folder in folders for word in [".", *named]}


def _may_be_a_path(word: str, cwd: str) -> bool:
    return "/" in word or os.sep in word or os.path.isdir(os.path.join(cwd, word))
