"""Erasing for good. Each plan says what would go, so that the person can be asked before `carry_out`."""

from collections.abc import Callable

from engram_hooks import config
from engram_hooks.project import resolver
from engram_hooks.protocol.text import counted
from engram_hooks.store import erase, memories, projects
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database, now
from engram_hooks.values import Value


class Plan(Value):
    subject: str
    action: Callable[[Database], None]


def of_memory(id: int) -> Plan:
    with connect(config.load()) as db:
        memory = memories.get(db, id, deleted=True)
    return Plan(subject=f"#{id}, {memory.title},", action=lambda db: erase.several(db, [memory]))


def of_session(prefix: str) -> Plan:
    with connect(config.load()) as db:
        id = resolver.session_starting_with(db, prefix).id
    return Plan(subject=f"session {id} and all that it saved,", action=lambda db: erase.session(db, id))


def of_project(name: str) -> Plan:
    with connect(config.load()) as db:
        project = projects.named(db, name)
        size = counted(len(memories.of_project(db, project.id)), "memory", "memories")
    return Plan(subject=f"{project.name} and its {size}", action=lambda db: erase.project(db, project.id))


def of_old_records(seconds: float, project: str | None) -> Plan | None:
    with connect(config.load()) as db:
        old = erase.old_records(db, now() - seconds, projects.named(db, project).id if project else None)
    if not old:
        return None
    return Plan(subject=counted(len(old), "automatic record"), action=lambda db: erase.several(db, old))


def carry_out(plan: Plan) -> list[str]:
    """Returns the damaged stores that `repair` set aside, which may still hold the text."""
    with connect(config.load()) as db:
        plan.action(db)
        return erase.set_aside(db.config.home)
