"""A piece of work, as callers see it and as the package does. There are two kinds, and nothing joins them.

A **list** is a summary with steps. It is open until a later summary continues it, or it or all its steps are closed.

A **session** has no summary for its latest work, and is named by its record. It is open while git shows its edits as
uncommitted or stashed, or while it stands cut off in mid-turn or on a plan that has no edit after it.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Session
from engram_hooks.work.evidence import Leftover

CUT_OFF, PLANNED, UNDER_WAY = "interrupted", "a plan with no edit after it", "under way"


class State(StrEnum):
    """Of a thread or a step. The values are shown."""

    OPEN = "open"
    ASIDE = "set aside"  # not briefed, though nobody has said that it is finished
    DONE = "done"


class NextStep(NamedTuple):
    """One step of a thread."""

    number: int  # the 2 of `#12.2`: its place in that summary's list
    text: str
    state: str  # open, set aside or done
    reason: str  # why it is not open


class Thread(NamedTuple):
    """One piece of work: a summary with steps, or a session that left something unfinished and no summary of it."""

    id: int  # the `#id` of the summary, or of the session's record
    title: str
    branch: str
    state: str  # open, set aside or done
    reason: str  # why it is not open, or what keeps a session open
    steps: list[NextStep]
    active_at: float
    session_id: str
    scripted: bool
    running: bool  # its session's host is still running, and no API error has stopped it
    project: str = ""  # its name
    files: Sequence[str] = ()  # that its sessions edited, and that are uncommitted or stashed
    merged: str = ""  # "merged", or "merged or deleted", if that is its branch's fate and nothing is uncommitted


class Work(NamedTuple):
    thread: Thread
    memory: Memory  # the summary or the record
    session: Session
    leftovers: list[Leftover]  # newest first


def is_list(work: Work) -> bool:
    return work.memory.kind == "summary"


def is_open(work: Work) -> bool:
    return work.thread.state == State.OPEN


def open_steps(thread: Thread) -> list[NextStep]:
    return [step for step in thread.steps if step.state == State.OPEN]


def numbered(thread: Thread) -> list[str]:
    """Its open steps, as "12.2 Migrate the buckets table"."""
    return [f"{thread.id}.{step.number} {step.text}" for step in open_steps(thread)]
