"""Turning the threads of release 0.2.0 into facts, for its stores and its exports alike.

What the model listed and what the person closed is kept, with the steps' numbers. What that release guessed from
words, commits and records is left out, and so is worked out afresh.
"""

import sqlite3
from collections.abc import Mapping

from engram_hooks.config import Config
from engram_hooks.events import Ending
from engram_hooks.protocol import lists
from engram_hooks.protocol.text import digest
from engram_hooks.store import closings, memories, sessions, step_lists
from engram_hooks.store.closings import ON_REQUEST, State
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.step_lists import TICK, StepList
from engram_hooks.values import Json, Value

# How the reason opened for a step that a later summary did not list. Such a step counts as replaced.
_LEFT_OUT = ("reported done", "not mentioned")


class OldStep(Value):
    number: int
    text: str
    state: str
    reason: str
    memory_id: int  # the part of a handoff that last stated it
    changed_at: float


class OldThread(Value):
    session_ids: list[str]  # with those of the threads that had moved into it
    branch: str
    closed_at: float
    reopened_at: float
    steps: list[OldStep]
    untracked: list[int]  # the ids of its handoffs that had changed since it last saw them


def convert_tables(connection: sqlite3.Connection) -> None:
    """For the migration. The person's own patterns are not needed, since all this text is already redacted."""
    rows_as_they_were = connection.row_factory
    try:
        _convert_tables(Database(connection, Config(home=""), path=None))
    finally:
        connection.row_factory = rows_as_they_were


def _convert_tables(db: Database) -> None:
    threads: dict[object, Json] = {row["id"]: row for row in db.rows("SELECT * FROM threads")}
    members: dict[object, list[str]] = {}
    for row in db.rows("SELECT * FROM members"):
        members.setdefault(final(threads, row["thread_id"]), []).append(row["session_id"])
    queued = [row[0] for row in db.run("SELECT memory_id FROM untracked")]
    columns = ", ".join(OldStep.__annotations__)
    for id in members.keys() & threads.keys():
        steps = [OldStep(**row) for row in db.rows(f"SELECT {columns} FROM next_steps WHERE thread_id = ?", id)]
        fields = {name: threads[id][name] for name in ("branch", "closed_at", "reopened_at")}
        convert(db, OldThread(session_ids=members[id], steps=steps, untracked=queued, **fields))


def final(threads: Mapping[object, Json], id: object) -> object:
    """The thread that this one had moved to, if any."""
    passed = set()
    while id in threads and id not in passed and threads[id].get("joined_to") in threads:
        passed.add(id)
        id = threads[id]["joined_to"]
    return id


def convert(db: Database, old: OldThread) -> None:
    """Each fact's uid follows from what it says, so converting a thread twice adds nothing."""
    handoffs = [each for id in old.session_ids for each in memories.saved_by(db, id)]
    listed = _lists(db, [each for each in handoffs if each.kind == "summary"])
    if listed and listed[-1].memory_id in old.untracked:
        old.steps = []
    for each in _with_their_steps(db, listed, old):
        if all(
            known.at < each.at - TICK for known in step_lists.ever_of(db, each.memory_id) if known.steps is not None
        ):
            step_lists.add(db, each)
    for handoff in (each for each in handoffs if each.kind in ("summary", "automatic")):
        if old.closed_at:
            _close(db, handoff, "", State.DONE, ON_REQUEST, old.closed_at)
        elif old.reopened_at:
            _close(db, handoff, "", State.OPEN, "", old.reopened_at)


def _lists(db: Database, summaries: list[Memory]) -> list[StepList]:
    """Oldest first. Upstream's summaries get theirs later, by the rule for those that cannot say what they continue."""
    found = []
    for summary in summaries:
        session = sessions.find(db, summary.session_id or "")
        if session and session.ending != Ending.IMPORTED:
            new = step_lists.of_summary(summary, min(summary.updated_at, session.active_at), session.branch)
            new.uid, new.keys = f"{summary.uid}:{summary.revision}", [summary.uid]
            found.append(new)
    return sorted(found, key=lambda each: each.at)


def _with_their_steps(db: Database, listed: list[StepList], old: OldThread) -> list[StepList]:
    """Each step stays with the summary that last stated it, so that it is erased with that summary.

    Usually that is the newest. Where an earlier summary's steps were still open too, its list stays current beside it.
    """
    kept: dict[int, dict[int, str]] = {}
    by_id = {each.memory_id: each for each in listed}
    for step in sorted(old.steps, key=lambda step: step.number):
        source = by_id.get(step.memory_id)
        is_gone = step.state in ("moved", "withdrawn") or step.reason.startswith(_LEFT_OUT)
        if source is None or is_gone or not lists.steps(step.text):
            continue
        kept.setdefault(source.memory_id, {})[step.number] = step.text
        if step.reason == ON_REQUEST:
            summary = memories.get(db, source.memory_id, deleted=True)
            _close(db, summary, step.text, State.DONE, ON_REQUEST, max(step.changed_at, source.at))
    if not listed:
        return []
    if old.steps and listed[-1].steps is not None:
        kept.setdefault(listed[-1].memory_id, {})
    current = [each for each in listed if each.memory_id in kept] or listed[-1:]
    for each in listed:
        if each.memory_id in kept:
            each.steps, each.branch = kept[each.memory_id], old.branch
        else:
            each.keys = current[-1].keys
    if len(current) == 1:
        return listed
    joining = StepList(**vars(current[-1]))  # it has no steps, and only makes one thread of them
    joining.uid, joining.steps, joining.keys = f"{joining.uid}:all", None, [each.keys[0] for each in current]
    return [joining, *listed]


def _close(db: Database, handoff: Memory, step: str, state: State, reason: str, at: float) -> None:
    closing = closings.new(handoff.id, state, at, step=step, reason=reason)
    closing.uid = f"{handoff.uid}:{digest(step):08x}:{closing.at}"
    closings.add(db, closing)
