"""Pauses in an export, so that what was excluded stays excluded in the store that imports it."""

from engram_hooks.files import Json
from engram_hooks.store import disabled, pauses, projects
from engram_hooks.store.database import Database
from engram_hooks.store.pauses import OPEN, Pause
from engram_hooks.transfer.formats import moment, written


def exported(found: list[Pause]) -> list[Json]:
    return [
        {"began": written(each.began), "ended": None if each.ended == OPEN else written(each.ended)} for each in found
    ]


def adopt_for_project(db: Database, id: int, item: Json) -> None:
    theirs = _imported(item.get("pauses", []))
    if item.get("off") and not pauses.is_open(theirs):  # it does not say since when
        theirs.append(Pause(began=0))
    projects.add_pauses(db, id, _not_ended_here(theirs, projects.pauses_of(projects.get(db, id))))


def adopt_for_session(db: Database, item: Json) -> None:
    ours = disabled.of_session(db, item["session"])
    disabled.add(db, item["session"], _not_ended_here(_imported(item["pauses"]), ours))


def _imported(items: list[Json]) -> list[Pause]:
    return [
        Pause(began=moment(item, "began"), ended=moment(item, "ended") if item.get("ended") else OPEN) for item in items
    ]


def _not_ended_here(theirs: list[Pause], ours: list[Pause]) -> list[Pause]:
    """An older export of this very store must not turn off what has since been turned on."""
    known = {pause.began for pause in ours}
    if ours:
        known.add(0)
    return [pause for pause in theirs if pause.began not in known]
