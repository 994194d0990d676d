"""Erasing for good. Each plan says what would go, so that the person can be asked before `carry_out`."""

import math
from collections.abc import Callable, Sequence

from engram_hooks import config
from engram_hooks.capture import backlog
from engram_hooks.project import resolver
from engram_hooks.protocol.text import counted
from engram_hooks.store import erase, memories, projects, sessions
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session
from engram_hooks.values import Value


class Plan(Value):
    subject: str
    action: Callable[[Database], None]
    spared: Sequence[str] = ()  # the names of the project's split parts


def finish_interrupted() -> bool:
    """Whether an earlier erasure had been left half done."""
    with connect(config.load()) as db:
        return erase.scrub(db)


def of_memory(id: int) -> Plan:
    with connect(config.load()) as db:
        memory = memories.get(db, id, deleted=True)
    return Plan(subject=f"#{id}, {memory.title},", action=lambda db: erase.several(db, [memory]))


def of_session(prefix: str) -> Plan:
    with connect(config.load()) as db:
        session = resolver.session_starting_with(db, prefix)

    def action(db: Database) -> None:
        _claim_turns(db, [session])
        erase.session(db, session.id)

    return Plan(subject=f"session {session.id} and all that it saved,", action=action)


def _claim_turns(db: Database, doomed: list[Session]) -> None:
    """Only a turn that has been read gets a tombstone, and a fork would bring back the others."""
    for session in doomed:
        backlog.read_if_grown(db, session, seconds=math.inf)


def of_project(name: str) -> Plan:
    with connect(config.load()) as db:
        project = projects.named(db, name)
        size = counted(len(memories.of_project(db, project.id)), "memory", "memories")
        parts = [part.name for part in projects.parts(db, project.id)]

    def action(db: Database) -> None:
        _claim_turns(db, sessions.of_project(db, project.id))
        erase.project(db, project.id)

    return Plan(subject=f"{project.name} and its {size}", action=action, spared=parts)


def of_old_records(seconds: float, project: str | None) -> Plan | None:
    with connect(config.load()) as db:
        old = erase.old_records(db, now() - seconds, projects.named(db, project).id if project else None)
    if not old:
        return None
    return Plan(subject=counted(len(old), "automatic record"), action=lambda db: erase.several(db, old))


def carry_out(plan: Plan) -> list[str]:
    """Returns the old stores and backups that were set aside, which may still hold the text."""
    with connect(config.load()) as db:
        plan.action(db)
        return erase.set_aside(db.config.home)
