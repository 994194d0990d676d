"""Listing open work. Whoever reads or changes it first catches up on the transcripts."""

from engram_hooks.journal import backlog
from engram_hooks.project import resolver
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import misdated, projects
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project
from engram_hooks.work import threads
from engram_hooks.work.open_work import OpenWork
from engram_hooks.work.threads import Thread, Work, is_open

_SECONDS = 10.0  # for catching up, where someone has asked and is waiting


def catch_up(db: Database, project_id: int, seconds: float = _SECONDS, besides: str = "") -> bool:
    """False if time ran out. The transcript of the session `besides` is left unread."""
    is_read = backlog.catch_up(db, project_id, seconds=seconds, besides=besides)
    misdated.pull_back(db, project_id)
    return is_read


def catch_up_everywhere(db: Database) -> None:
    for project in projects.every(db):
        catch_up(db, project.id)


def up_to_date(workspace: Workspace) -> OpenWork:
    catch_up(workspace.db, workspace.project.id)
    return as_it_stands(workspace)


def as_it_stands(workspace: Workspace) -> OpenWork:
    return OpenWork(workspace.db, workspace.project, resolver.checkout_of(workspace), workspace.caller.session_id)


def of_project(workspace: Workspace, with_set_aside: bool) -> list[Thread]:
    return _threads(_listed(up_to_date(workspace), with_set_aside), with_set_aside)


def of_all_projects(db: Database, caller: Caller, with_set_aside: bool) -> list[Thread]:
    ordered = in_order(db, by_project(db, caller, projects.every(db)), with_set_aside)
    return _threads([work for _, works in ordered for work in works], with_set_aside)


def by_project(db: Database, caller: Caller, chosen: list[Project]) -> list[OpenWork]:
    """Each is seen from the caller's work tree, or else from any of its own."""
    workspace, found = resolver.resolve(db, caller), []
    for project in chosen:
        catch_up(db, project.id)
        is_here = project.id == workspace.project.id
        checkout = resolver.checkout_of(workspace) if is_here else resolver.any_checkout(db, project)
        found.append(OpenWork(db, project, checkout))
    return found


def in_order(db: Database, chosen: list[OpenWork], with_set_aside: bool = False) -> list[tuple[OpenWork, list[Work]]]:
    """The most recently active project first. Those for which memory is off are left out."""
    off = Exclusion(db)
    found = [
        (each, works) for each in chosen if not off.hides(each.project) and (works := _listed(each, with_set_aside))
    ]
    return sorted(found, key=lambda pair: -max(work.thread.active_at for work in pair[1]))


def _listed(open_work: OpenWork, with_set_aside: bool) -> list[Work]:
    if with_set_aside:
        return open_work.every() + open_work.replaced()
    return list(filter(is_open, open_work.every()))


def _threads(works: list[Work], with_set_aside: bool) -> list[Thread]:
    if with_set_aside:
        return [work.thread for work in works]
    return [work.thread._replace(steps=threads.open_steps(work.thread)) for work in works]
