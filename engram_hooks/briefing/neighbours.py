"""What a project hears from the projects around it.

It hears of sessions elsewhere that edited its files, and of the open work in the projects below its folder. That serves
a workspace of repositories, submodules, split parts and plain subfolders alike. The home folder hears of nothing.
"""

import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from engram_hooks.briefing import work_lines
from engram_hooks.briefing.budget import Section
from engram_hooks.briefing.overview import WorkItem
from engram_hooks.journal import catch_up
from engram_hooks.project import git, identity, paths
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.git import Checkout
from engram_hooks.store import facts, profiles, projects, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import DAY, age, counted, escaped, joined_within, one_line
from engram_hooks.work import handoff
from engram_hooks.work.open_work import OpenWork

_LATELY = 7 * DAY
_MOST_SESSIONS, _MOST_PROJECTS = 3, 20
_SECONDS_TO_CATCH_UP, _SECONDS_TO_ASK_GIT = 0.3, 1.5
_LONGEST = 120
_ELSEWHERE = "\nSessions of other projects that edited files here:"
_BELOW = "\nOpen work in the projects below (mem_done closes it or a step; a summary here cannot continue it):"


class Neighbours(NamedTuple):
    sections: list[Section]
    notice: str = ""  # for the person, if the project has nothing of its own to tell


def of_project(db: Database, project: Project, checkout: Checkout, since: float) -> Neighbours:
    """Of what has happened after `since`. It first catches up on the projects above and below."""
    folder = identity.folder_in(checkout, project)
    if not os.path.isdir(folder) or paths.holds_home(folder):
        return Neighbours(sections=[])
    below = identity.below(db, project, checkout)
    around = _visible(db, {*below, *identity.above(db, folder)} - {project.id})
    deadline = time.monotonic() + _SECONDS_TO_CATCH_UP
    for other in around:
        catch_up.on_project(db, other.id, seconds=deadline - time.monotonic())
    sections, notice = [], ""
    if lines := list(islice(_edits_from_elsewhere(db, project, folder, since), _MOST_SESSIONS)):
        sections.append(Section(heading=_ELSEWHERE, lines=lines, priority=2, share=0.15, source="session"))
        notice = f"loaded {counted(len(lines), 'session')} of other projects that edited files here"
    if lines := _open_work_below(db, folder, [(each, below[each.id]) for each in around if each.id in below], since):
        sections.append(Section(heading=_BELOW, lines=lines, priority=3, share=0.3, source="thread"))
        notice = "loaded the open work of the projects below"
    return Neighbours(sections, notice)


def _visible(db: Database, ids: set[int]) -> list[Project]:
    """Not those that are off, or that only another profile has opened."""
    if not ids:
        return []
    off, others = Exclusion(db), (projects.get(db, id) for id in sorted(ids))
    return [each for each in others if not (off.hides(each) or profiles.is_anothers(db, each.id))]


def _edits_from_elsewhere(db: Database, project: Project, folder: str, since: float) -> Iterator[str]:
    """Of the last week, or else since the project's own last session. Newest first."""
    prefix = paths.with_slashes(folder) + "/"
    unheard_since = max(sessions.last_active_in(db, project.id), now() - db.config.note_days * DAY)
    since = max(since, min(now() - _LATELY, unheard_since))
    for record_id, edited in facts.edits_under(db, prefix, since, besides=project.id).items():
        session = sessions.of_memory(db, record_id)
        here = [path.removeprefix(prefix) for path in _not_its_own(db, session, edited, prefix)] if session else []
        if session and here and _visible(db, {session.project_id}) and (found := handoff.load(db, session)):
            title, name = handoff.title(found), projects.get(db, session.project_id).name
            named = f"{one_line(title, _LONGEST)} (in {one_line(name, _LONGEST)}, {age(now() - session.active_at)})"
            yield f"#{found.parts[0].id} " + escaped(f"{named} changed {joined_within(here, _LONGEST)} here.")


def _not_its_own(db: Database, session: Session, edited: list[str], prefix: str) -> list[str]:
    """A project below this folder, or at its very path, edits its own files. Only its open work is told."""
    theirs = paths.with_slashes(os.path.join(session.root, projects.get(db, session.project_id).subfolder or "", ""))
    if not theirs.startswith(prefix):
        return edited
    return [path for path in edited if not path.startswith(theirs)]


def _open_work_below(db: Database, top: str, below: list[tuple[Project, str]], since: float) -> list[str]:
    """A line for each project that has some, the most recently active first. `below` has each one's folder."""
    active = {project.id: sessions.last_active_in(db, project.id) for project, _ in below}
    latest = sorted((pair for pair in below if active[pair[0].id] > since), key=lambda pair: -active[pair[0].id])
    deadline = time.monotonic() + _SECONDS_TO_ASK_GIT
    lines: list[str] = []
    for count, (project, folder) in enumerate(latest):
        if count == _MOST_PROJECTS or time.monotonic() > deadline:
            more = counted(len(latest) - count, "more project")
            return [*lines, f"{more} not looked at: `engram-hook next --all-projects` covers them."]
        lines.append(_open_work_of(db, project, folder, os.path.relpath(folder, top).replace(os.sep, "/")))
    return list(filter(None, lines))


def _open_work_of(db: Database, project: Project, folder: str, shown_as: str) -> str:
    """Empty if it has none."""
    found = OpenWork(db, project, git.discover(folder)).in_view()
    left = handoff.load(db, found.first[0].session) if found.first else None
    if left is None:
        return ""
    item = WorkItem(handoff=left, work=found.first[0], running=found.first[0].thread.running)
    line = work_lines.line(item, before=f"In {one_line(shown_as, _LONGEST)}/: ")
    more = len(found.first) - 1 + found.more
    return f"{line} (and {more} more)" if more else line
