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

# By how a step's reason opened: what becomes of a step that the thread's newest summary did not list.
_LEFT_OUT = {
    "reported done": (State.DONE, "reported done in a summary"),
    "not mentioned": (State.ASIDE, "left out of a later summary"),
}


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
    if listed:
        if listed[-1].memory_id not in old.untracked:
            _keep_steps(db, listed[-1], old)
        for each in listed:
            each.keys = listed[0].keys
            if all(known.at < each.at - TICK for known in step_lists.ever_of(db, each.memory_id)):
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


def _keep_steps(db: Database, newest: StepList, old: OldThread) -> None:
    sources = memories.with_ids(db, list({step.memory_id for step in old.steps}))
    summary = memories.get(db, newest.memory_id, deleted=True)
    newest.branch, newest.steps = old.branch, {}
    for step in sorted(old.steps, key=lambda step: step.number):
        is_from_a_summary = step.memory_id in sources and sources[step.memory_id].kind == "summary"
        if step.state in ("moved", "withdrawn") or not (is_from_a_summary and lists.steps(step.text)):
            continue
        newest.steps[step.number] = step.text
        at = max(step.changed_at, newest.at)
        if step.reason == ON_REQUEST:
            _close(db, summary, step.text, State.DONE, ON_REQUEST, at)
        for opening, (state, reason) in _LEFT_OUT.items():
            if step.reason.startswith(opening):
                _close(db, summary, step.text, state, reason, at)


def _close(db: Database, handoff: Memory, step: str, state: State, reason: str, at: float) -> None:
    closing = closings.new(handoff.id, state, at, step=step, reason=reason)
    closing.uid = f"{handoff.uid}:{digest(step):08x}:{closing.at}"
    closings.add(db, closing)
