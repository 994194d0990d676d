"""Building handoffs from the transcripts that a host already has."""

import math
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from engram_hooks import config, hosts
from engram_hooks.hosts import json_lines
from engram_hooks.hosts.entries import Kind, Origin
from engram_hooks.hosts.events import Ending
from engram_hooks.journal import checkpoint, transcript_pass
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.project import aliases, git, identity, missing
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.store import memories, projects, sessions, tombstones, turns
from engram_hooks.store.database import Database, now
from engram_hooks.store.projects import Project
from engram_hooks.store.sessions import Importance, Position, Session


@dataclass
class Report:
    outcomes: Counter[str]  # the sessions, by what became of them
    problems: list[str]  # a line for each transcript that could not be read to its end
    kept_to: str = ""  # the project's name, if other projects' transcripts were left unread


def ran_in(db: Database, project: Project, host: str, found: dict[str, list[str]]) -> dict[str, list[str]]:
    """Those of the host's `past_sessions` that belong to the project, or to a part of it."""

    def belongs(id: str, path: str) -> bool:
        if session := sessions.find(db, id):
            owner: Project | None = projects.get(db, session.project_id)
        else:
            first = first_origin(host, path)
            owner = identity.find(db, _folder_of(db, host, first)) if first else None
        return owner is not None and project.id in (owner.id, owner.parent_id)

    chosen = {}
    for id, paths in found.items():
        with suppress(OSError):  # nothing says that it is this project's
            if belongs(id, paths[0]):
                chosen[id] = paths
    return chosen


def run(db: Database, host: str, found: dict[str, list[str]], advance: Callable[[int], None], report: Report) -> None:
    """Read each of the host's `past_sessions` from where it was last left."""
    exclusion = Exclusion(db)
    transcript_pass.rule_out_disabled_turns(db, host)
    for id, (path, *siblings) in found.items():
        try:
            outcome = _read(db, exclusion, host, id, path, siblings)
            if outcome not in ("excluded", "forgotten") and json_lines.is_cut_short(path):
                report.problems.append(f"{path} is cut short. Only what could be unpacked was read.")
            elif outcome == "empty" and is_not_understood(host, path):
                outcome = "not understood"
                report.problems.append(f"{path} yields nothing. {hosts.TITLES[host]}'s format may have changed.")
        except OSError as error:
            outcome = "unreadable"
            report.problems.append(f"Cannot read {path}: {error.strerror or error}.")
        report.outcomes[outcome] += 1
        advance(1)


def is_not_understood(host: str, path: str) -> bool:
    """Whether the transcript holds a conversation in which no request and no answer is found."""
    entries = (entry for entry, _ in hosts.transcripts(host).read(path, {}, math.inf))
    yields_something = any(entry.kind in (Kind.REQUEST, Kind.ANSWER) for entry in entries)
    return not yields_something and hosts.transcripts(host).has_conversation(path)


def _read(db: Database, exclusion: Exclusion, host: str, id: str, path: str, siblings: list[str]) -> str:
    if tombstones.erased_at(db, "session", id):
        return "forgotten"
    session = sessions.find(db, id) or _adopt(db, exclusion, host, id, path)
    if isinstance(session, str):
        return session
    is_off = exclusion.off_now(projects.get(db, session.project_id), session.root)
    if is_off or config.excludes(db.config, session.agent):
        return "excluded"
    before = _progress(db, session)
    sessions.hosted_by(db, session, host)
    sessions.found_at(db, session, path)
    if _has_yielded_no_request(db, session):
        with db.write():
            memories.clear_journal(db, memories.record_id(db, id))
            sessions.read(db, session, path, bookmark="{}")
    while not checkpoint.checkpoint(db, session, seconds=1, siblings=siblings):
        pass
    if session.importance is Importance.NOTHING:
        return "empty"
    return "already known" if before == _progress(db, session) else "read"


def _progress(db: Database, session: Session) -> tuple[float, Importance, int]:
    return session.active_at, session.importance, turns.latest_number(db, memories.record_id(db, session.id))


def _has_yielded_no_request(db: Database, session: Session) -> bool:
    """Then it is read again from its start, in case its format was not understood at the time."""
    mark, saved = Bookmark(session.bookmark), memories.saved_by(db, session.id)
    if mark.has_excluded or mark.known_until or any(each.kind != "automatic" or each.deleted_at for each in saved):
        return False
    return not turns.count_since(db, memories.record_id(db, session.id), moment=0, most=1)


def _adopt(db: Database, exclusion: Exclusion, host: str, id: str, path: str) -> Session | str:
    """A new session for the transcript, or the reason why not."""
    first = first_origin(host, path)
    if first is None:
        return "empty"
    if not id.isprintable():
        raise OSError("its id has a control character")
    folder = _folder_of(db, host, first)
    checkout = git.discover(folder)
    started_at = min(first.at or hosts.transcripts(host).last_written(path), now())
    current = identity.aliases_of(db, checkout)
    names = [current.path, *current.remotes, *current.repos]
    if any(tombstones.erased_at(db, "project", alias) > started_at for alias in names):
        return "forgotten"
    if exclusion.off_now(None, folder) or exclusion.off_now(None, first.cwd):
        return "excluded"
    project = identity.resolve(db, folder)
    if os.path.isabs(first.cwd) and not os.path.isdir(first.cwd) and folder != first.cwd:
        projects.add_aliases(db, project.parent_id or project.id, [aliases.worktree(first.cwd)])
    if project.parent_id and tombstones.erased_at(db, "project", f"uid:{project.uid}") > started_at:
        return "forgotten"
    position = Position(root=checkout.root)
    attended, profile = not first.scripted, hosts.get(host).profile()
    return sessions.begin(
        db,
        id,
        project.id,
        started_at,
        position,
        host=host,
        attended=attended,
        profile=profile,
        ending=Ending.BACKFILLED,
    )


def first_origin(host: str, path: str) -> Origin | None:
    return next((origin for _, origin in hosts.transcripts(host).read(path, {}, math.inf) if origin.cwd), None)


def _folder_of(db: Database, host: str, first: Origin) -> str:
    """In which a session began, or that stands for it now."""
    if not first.cwd.isprintable():
        raise OSError("its folder has a control character")
    if not os.path.isabs(first.cwd):  # from another kind of machine. It is not below the folder that we run in
        return os.path.join(os.sep, first.cwd.replace("\\", "/"))
    if os.path.isdir(first.cwd):
        return first.cwd
    branch = "" if first.branch == "HEAD" else first.branch
    return missing.repository_of(db, hosts.transcripts(host).without_worktree(first.cwd), branch)
