"""Listing open work. Whoever reads or changes it first catches up on the transcripts and on the queued handoffs."""

from engram_hooks.capture import backlog
from engram_hooks.project import resolver
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.git import Checkout
from engram_hooks.project.resolver import Caller, Workspace
from engram_hooks.store import index, misdated, projects
from engram_hooks.store.closings import State
from engram_hooks.store.database import Database
from engram_hooks.store.projects import Project
from engram_hooks.work import facts, threads
from engram_hooks.work.open_work import OpenWork
from engram_hooks.work.threads import Thread

_SECONDS = 10.0  # for catching up, where someone has asked and is waiting


def catch_up(db: Database, project_id: int, seconds: float = _SECONDS, besides: str = "") -> bool:
    """False if time ran out. The transcript of the session `besides` is left unread."""
    is_read = backlog.catch_up(db, project_id, seconds=seconds, besides=besides)
    misdated.pull_back(db, project_id)
    return facts.bring_up_to_date(db, project_id, seconds) and is_read


def catch_up_everywhere(db: Database) -> None:
    for project in projects.every(db):
        catch_up(db, project.id)


def track_everything(db: Database) -> None:
    """Do all that is queued, as after an import or a backfill, so that no hook has to."""
    for project in projects.every(db):
        facts.bring_up_to_date(db, project.id)
    index.refresh(db)


def up_to_date(workspace: Workspace, seconds: float = _SECONDS) -> OpenWork:
    catch_up(workspace.db, workspace.project.id, seconds)
    return OpenWork(workspace.db, workspace.project, resolver.checkout_of(workspace), workspace.caller.session_id)


def of_project(workspace: Workspace, with_set_aside: bool) -> list[Thread]:
    return _listed(up_to_date(workspace), with_set_aside)


def of_all_projects(db: Database, caller: Caller, with_set_aside: bool) -> list[Thread]:
    """Project by project, the most recently active first. Those for which memory is off are left out."""
    workspace, off = resolver.resolve(db, caller), Exclusion(db)
    found = []
    for project in (project for project in projects.every(db) if not off.hides(project)):
        catch_up(db, project.id)
        if listed := _listed(OpenWork(db, project, _checkout(workspace, project)), with_set_aside):
            found.append(listed)
    found.sort(key=lambda listed: -max(thread.active_at for thread in listed))
    return [thread for listed in found for thread in listed]


def _checkout(workspace: Workspace, project: Project) -> Checkout:
    if project.id == workspace.project.id:
        return resolver.checkout_of(workspace)
    return resolver.any_checkout(workspace.db, project)


def _listed(open_work: OpenWork, with_set_aside: bool) -> list[Thread]:
    if with_set_aside:
        return [work.thread for work in open_work.every()]
    found = [work.thread for work in open_work.every() if work.thread.state == State.OPEN]
    for thread in found:
        thread.steps = threads.open_steps(thread)
    return found
