"""Which project, work tree and session a call is for. The hooks, the server and the command line all ask here."""

import os
import shlex
import sys
from collections.abc import Iterable
from typing import NamedTuple

from engram_hooks import config, hosts
from engram_hooks.errors import Denied, Excluded, InvalidInput, NameOfTheRemote, UnknownProject
from engram_hooks.hosts.events import Ending
from engram_hooks.project import aliases, exclusion, git, identity
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.git import Checkout
from engram_hooks.store import pauses, projects, sessions, tombstones
from engram_hooks.store.database import Database, now
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Position, Session

EXCLUDED_AGENT = "memory is off for this agent type, which is in excluded_agents"

_STATE, _START_TIME = 0, 19  # places in /proc/PID/stat, after the program's name


class Caller(NamedTuple):
    """What a door knows of who is calling."""

    folder: str
    session_id: str = ""
    project: str = ""  # a name, to use in place of the folder's project
    own_name: str | None = None  # of the folder's project, if it is to go by name. None leaves that to the environment
    by_hand: bool = False  # the session id is made up
    host: str = hosts.UNKNOWN
    profile: str = ""  # as `store/profiles.py` describes
    # Only a hook knows the rest.
    transcript: str = ""
    attended: bool = True
    agent: str = ""
    at: float = 0.0
    process: str = ""


class Workspace:
    """What a caller resolves to. Its session is begun when something is first saved."""

    def __init__(
        self,
        db: Database,
        caller: Caller,
        project: Project,
        own_project: Project | None,
        checkout: Checkout | None,
        session: Session | None,
    ) -> None:
        self.db = db
        self.caller = caller
        self.project = project  # the project that the call is for
        self.own_project = own_project  # the session's, or else the folder's
        self.checkout = checkout  # None when the project's files are elsewhere
        self.session = session


def resolve(db: Database, caller: Caller, *, create: bool = False) -> Workspace:
    """Only `create` makes a project of the folder: looking around must leave no trace."""
    exclusion.sync_off_file(db)  # which can bring in the folder's project
    session = sessions.find(db, caller.session_id)
    db.profile = caller.profile or (session.profile if session and not caller.by_hand else "")
    if session and (session.root or not caller.by_hand):
        own: Project | None = projects.get(db, session.project_id)
        checkout = git.discover(session.root or caller.folder)
    else:
        own = _own_project(db, caller)
        checkout = git.discover(caller.folder)
    if _names_another(caller, own, checkout):
        project = _named(db, caller.project.strip(), checkout)
    elif own:
        project = own
    elif create:
        project = own = _created(db, caller)
    else:  # no memory has this id
        project = Project(id=0, uid="", name=os.path.basename(checkout.root), parent_id=None, subfolder=None, off=0)
    is_here = project == own or not project.id
    return Workspace(db, caller, project, own, checkout if is_here else None, session)


def _named(db: Database, name: str, checkout: Checkout) -> Project:
    try:
        return projects.named(db, name)
    except UnknownProject as error:
        if aliases.has_a_remote_named(identity.aliases_of(db, checkout).remotes, name):
            raise NameOfTheRemote(str(error)) from None
        raise


def _own_name(caller: Caller) -> str:
    return config.project_name() if caller.own_name is None else caller.own_name


def _own_project(db: Database, caller: Caller) -> Project | None:
    if name := _own_name(caller):
        return projects.find(db, name)
    return identity.find(db, caller.folder, learn=True)


def _created(db: Database, caller: Caller) -> Project:
    if name := _own_name(caller):
        with db.write():
            return projects.find(db, name) or projects.create(db, name)
    return identity.resolve(db, caller.folder)


def _names_another(caller: Caller, own: Project | None, checkout: Checkout) -> bool:
    """Prompts written for Engram pass the folder's name as the project."""
    own_names = {"", os.path.basename(checkout.root).casefold()}
    if own:
        own_names.add(own.name.casefold())
    return caller.project.strip().casefold() not in own_names


def turned_off_by(workspace: Workspace) -> Project | None:
    """The project whose being off covers the call, if there is one."""
    db, session = workspace.db, workspace.session
    folder = os.path.abspath(workspace.caller.folder)
    if session and session.root and not workspace.caller.by_hand:  # the person may have moved it
        folder = session.root
    covering = Exclusion(db)
    if found := covering.off_now(workspace.own_project, folder) or covering.off_now(workspace.project):
        return found
    if workspace.checkout is None and covering.hides(workspace.project):
        return workspace.project
    return None


def hidden(workspace: Workspace, ids: Iterable[int]) -> set[int]:
    """Those of these projects that the caller may not read. The person may look into one that is off."""
    if workspace.caller.by_hand:
        return set()
    covering = Exclusion(workspace.db)
    return {id for id in ids if covering.hides(projects.get(workspace.db, id))}


def how_to_turn_on(off: Project, here: Project | None) -> str:
    if here and here.id == off.id:
        return "`engram-hook on` turns it back on."
    return f"`engram-hook on --project {shlex.quote(off.name)}` turns it back on."


def session_of(workspace: Workspace) -> Session:
    """The caller's session, begun if need be.

    A host's session belongs to its folder's project, even if its first call names another project.
    """
    if workspace.session is None:
        db, caller = workspace.db, workspace.caller
        if caller.by_hand:
            workspace.session = _begin_by_hand(workspace, caller.session_id)
        else:
            project = workspace.own_project or _created(db, caller)
            workspace.session = sessions.begin(
                db,
                caller.session_id,
                project.id,
                caller.at or now(),
                position(git.discover(caller.folder)),
                host=caller.host,
                attended=caller.attended,
                agent=caller.agent,
                profile=db.profile,
            )
    return workspace.session


def session_to_summarise(workspace: Workspace) -> Session:
    """The caller's session. If no hook knows that session and another project is named, a session in that project."""
    hooks_know_it = workspace.session and workspace.session.transcript
    if workspace.checkout or workspace.caller.by_hand or hooks_know_it:
        return session_of(workspace)
    return _begin_by_hand(workspace, f"{workspace.caller.session_id}@{workspace.project.id}")


def _begin_by_hand(workspace: Workspace, id: str) -> Session:
    if workspace.checkout:
        where = position(workspace.checkout)
    else:
        where = Position(root="")
    db, host = workspace.db, workspace.caller.host
    return sessions.begin(
        db, id, workspace.project.id, now(), where, host=host, profile=db.profile, ending=Ending.BY_HAND
    )


def enter(db: Database, caller: Caller) -> Workspace:
    """For a hook: find or begin the session, and have its transcript watched. Any event can be the first."""
    if tombstones.erased_at(db, "session", caller.session_id):
        raise Excluded("this session was forgotten")
    workspace = resolve(db, caller)
    if off := turned_off_by(workspace):
        pauses.note_project_off(db, caller.session_id, since=projects.pauses_of(off)[-1].began)
        raise Excluded("memory is off for this project")
    if workspace.own_project is None:
        workspace = resolve(db, caller, create=True)
    session = session_of(workspace)
    if config.excludes(db.config, caller.agent or session.agent):
        raise Denied(EXCLUDED_AGENT)
    sessions.hosted_by(db, session, caller.host)
    sessions.run_by(db, session, caller.profile)
    sessions.seen(db, session, caller.transcript, caller.attended, caller.process)
    return workspace


def position(checkout: Checkout) -> Position:
    return git.position(checkout) or Position(root=checkout.root)


def checkout_of(workspace: Workspace) -> Checkout:
    """The caller's work tree, or else any that the project has."""
    if workspace.checkout:
        return workspace.checkout
    return any_checkout(workspace.db, workspace.project)


def any_checkout(db: Database, project: Project) -> Checkout:
    folders = projects.folders(db, project.parent_id or project.id)
    return git.discover(next(filter(os.path.isdir, folders), os.devnull))


def named_or_here(db: Database, name: str | None) -> Project | None:
    """For a command's --project option."""
    if name:
        exclusion.sync_off_file(db)
        return projects.named(db, name)
    return resolve(db, Caller(folder=".")).own_project


def session_starting_with(db: Database, prefix: str) -> Session:
    found = sessions.starting_with(db, prefix)
    if prefix and len(found) == 1:
        return found[0]
    if prefix and found:
        raise InvalidInput(f"Several sessions start with that id, such as {found[0].id} and {found[1].id}.")
    raise InvalidInput("No session starts with that id. See `engram-hook sessions --all --json`.")


def process_name(pid: int) -> str:
    """A name for the living process. Where the system tells, it has the start time, since a pid gets reused."""
    if not pid or sys.platform == "win32":  # there, signal 0 would interrupt the process
        return ""
    try:
        if sys.platform != "linux":
            os.kill(pid, 0)
            return str(pid)
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
    except (OSError, OverflowError):
        return ""
    if fields[_STATE] in "ZX":
        return ""
    return f"{pid}:{fields[_START_TIME]}"


def is_alive(session: Session) -> bool:
    return not session.ending and bool(session.process) and process_name(_pid(session.process)) == session.process


def _pid(process: str) -> int:
    return int(process.partition(":")[0])
