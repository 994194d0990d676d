"""What a project hears from the projects around it.

It hears of sessions elsewhere that edited its files, and of the open work in the projects below its folder. That serves
a workspace of repositories, submodules, split parts and plain subfolders alike. The home folder hears of nothing.
"""

import os
import time
from collections.abc import Iterator

from engram_hooks.briefing import work_lines
from engram_hooks.briefing.budget import Section
from engram_hooks.briefing.overview import WorkItem
from engram_hooks.journal import backlog
from engram_hooks.project import git, identity, paths
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import DAY, age, counted, escaped, joined_within, one_line
from engram_hooks.store import facts, profiles, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Session
from engram_hooks.work import handoff
from engram_hooks.work.open_work import OpenWork

_LATELY = 7 * DAY
_MOST_SESSIONS, _MOST_PROJECTS = 3, 20
_SECONDS_TO_CATCH_UP, _SECONDS_TO_ASK_GIT = 0.3, 1.5
_LONGEST = 120
_ELSEWHERE = "\nSessions of other projects that edited files here:"
_BELOW = "\nOpen work in the projects below (mem_done closes it or a step; a summary here cannot continue it):"


class Neighbours:
    def __init__(self, db: Database, project: Project, checkout: Checkout, since: float) -> None:
        """Only what has happened after `since` is told."""
        self._db, self._project, self._since = db, project, since
        self._folder = os.path.join(checkout.root, *(project.subfolder or "").split("/")).rstrip(os.sep)
        self._below: dict[int, str] = {}  # each project's folder, by its id
        self.sections: list[Section] = []
        self.notice = ""  # for the person, if the project has nothing of its own to tell
        if os.path.isdir(self._folder) and not paths.holds_home(self._folder):
            self._listen()

    def _listen(self) -> None:
        self._below = dict(identity.below(self._db, self._project, self._folder))
        deadline = time.monotonic() + _SECONDS_TO_CATCH_UP
        for project in self._audible([*self._below, *identity.above(self._db, self._folder)]):
            backlog.catch_up(self._db, project.id, seconds=deadline - time.monotonic())
        elsewhere, below = list(self._edits_from_elsewhere())[:_MOST_SESSIONS], self._open_work_below()
        if elsewhere:
            self.sections.append(Section(heading=_ELSEWHERE, lines=elsewhere, priority=2, share=0.15, source="session"))
            self.notice = f"loaded {counted(len(elsewhere), 'session')} of other projects that edited files here"
        if below:
            self.sections.append(Section(heading=_BELOW, lines=below, priority=3, share=0.3, source="thread"))
            self.notice = "loaded the open work of the projects below"

    def _audible(self, ids: list[int]) -> list[Project]:
        """Not those that are off, or that only another profile has opened."""
        others = [projects.get(self._db, id) for id in dict.fromkeys(ids) if id != self._project.id]
        if not others:
            return []
        off = Exclusion(self._db)
        return [each for each in others if not (off.hides(each) or profiles.is_anothers(self._db, each.id))]

    def _edits_from_elsewhere(self) -> Iterator[str]:
        """Of the last week, or else since this project's own last session. Newest first."""
        db, prefix = self._db, paths.with_slashes(self._folder) + "/"
        unheard_since = max(sessions.last_active_in(db, self._project.id), now() - db.config.note_days * DAY)
        since = max(self._since, min(now() - _LATELY, unheard_since))
        for record_id, edited in facts.edits_under(db, prefix, since, besides=self._project.id).items():
            session = sessions.of_memory(db, record_id)
            if session and (here := self._not_its_own(session, edited)):
                for project in self._audible([session.project_id]):
                    yield from self._line(project, session, [path.removeprefix(prefix) for path in here])

    def _not_its_own(self, session: Session, edited: list[str]) -> list[str]:
        """A project below this one, or at its very path, edits its own files. Only its open work is told."""
        subfolder = projects.get(self._db, session.project_id).subfolder
        theirs = paths.with_slashes(os.path.join(session.root, subfolder or "", ""))
        if not theirs.startswith(paths.with_slashes(self._folder) + "/"):
            return edited
        return [path for path in edited if not path.startswith(theirs)]

    def _line(self, project: Project, session: Session, edited: list[str]) -> Iterator[str]:
        if found := handoff.load(self._db, session):
            title, files = one_line(handoff.title(found), _LONGEST), joined_within(edited, _LONGEST)
            facts = f"in {one_line(project.name, _LONGEST)}, {age(now() - session.active_at)}"
            yield f"#{found.parts[0].id} " + escaped(f"{title} ({facts}) changed {files} here.")

    def _open_work_below(self) -> list[str]:
        """A line for each project, the most recently active first."""
        active = {each.id: sessions.last_active_in(self._db, each.id) for each in self._audible(list(self._below))}
        latest = sorted((id for id in active if active[id] > self._since), key=active.__getitem__, reverse=True)
        deadline = time.monotonic() + _SECONDS_TO_ASK_GIT
        lines: list[str] = []
        for count, id in enumerate(latest):
            if count == _MOST_PROJECTS or time.monotonic() > deadline:
                more = counted(len(latest) - count, "more project")
                return [*lines, f"{more} not looked at: `engram-hook next --all-projects` covers them."]
            lines += self._open_work_of(projects.get(self._db, id))
        return lines

    def _open_work_of(self, project: Project) -> list[str]:
        found = OpenWork(self._db, project, git.discover(self._below[project.id])).in_view()
        for work in found.first:
            if left := handoff.load(self._db, work.session):
                line = work_lines.line(WorkItem(handoff=left, work=work, running=work.thread.running))
                id, _, rest = line.partition(" ")
                folder = os.path.relpath(self._below[project.id], self._folder).replace(os.sep, "/")
                more = len(found.first) - 1 + found.more
                return [
                    f"{id} In {escaped(one_line(folder, _LONGEST))}/: {rest}" + (f" (and {more} more)" if more else "")
                ]
        return []
