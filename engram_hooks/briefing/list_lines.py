"""What goes with an open list wherever it is shown: its constraints, its plan, and what git knows of its files."""

import json

from engram_hooks.briefing import work_lines
from engram_hooks.briefing.overview import WorkItem
from engram_hooks.protocol import lists, plans, record_text
from engram_hooks.protocol.text import escaped, joined_within, one_line, units
from engram_hooks.store import carried, edits, memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.work import constraints, threads
from engram_hooks.work.evidence import Evidence
from engram_hooks.work.threads import Work

CONSTRAINTS = "Constraints, as of then"
_MOST_IN_FULL = 4
_MOST_FILES = 200
_MOST_STEPS = 12
_LONGEST_STEP, _LONGEST_SUBJECT = 200, 80
_ROOM_FOR_A_SECTION, _ROOM_FOR_WHAT_IS_DONE = 500, 240


def of_other_work(db: Database, items: list[WorkItem], evidence: Evidence, room: float) -> list[str]:
    """A text for each. A list has its steps, constraints and discoveries while there is room, or else a line."""
    shown = [work_lines.line(db, item) for item in items]
    room -= sum(map(units, shown))
    for place, item in enumerate(items[:_MOST_IN_FULL]):
        work = item.work
        if work and threads.is_list(work) and not (work.thread.merged or work.thread.scripted):
            block = _in_full(db, item, work, evidence)
            if (more := units(block) - units(shown[place])) <= room:
                shown[place], room = block, room - more
    return shown


def _in_full(db: Database, item: WorkItem, work: Work, evidence: Evidence) -> str:
    steps = [one_line(step, _LONGEST_STEP) for step in threads.numbered(work.thread)]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS:] = [f"and {len(steps) - _MOST_STEPS} more steps"]
    found = carried.whole(db, work.memory, ["Discoveries", "Accomplished"])
    lines = [*steps, *_labelled(CONSTRAINTS, constraints.of(db, work.memory))]
    lines += _labelled("Found", lists.items(found.get("Discoveries", "")))
    lines += _labelled("Done", lists.achievements(found.get("Accomplished", "")), _ROOM_FOR_WHAT_IS_DONE)
    lines += plan(db, work.memory) + _labelled("Uncommitted", list(work.thread.files))
    lines += unpushed(item, evidence) + committed_since(db, work, evidence)
    return "\n".join([work_lines.opening(item), *(f"  {escaped(line)}" for line in lines)])


def _labelled(label: str, items: list[str], room: int = _ROOM_FOR_A_SECTION) -> list[str]:
    shortened = [one_line(item, room) for item in items]
    return [f"{label}: {joined_within(shortened, room, separator='; ')}"] if items else []


def plan(db: Database, summary: Memory) -> list[str]:
    if text := carried.over(db, summary, [carried.PLAN]).get(carried.PLAN):
        return [f"Plan: {plans.title(text)} (mem_get_observation {summary.id} has it whole)"]
    return []


def unpushed(item: WorkItem, evidence: Evidence) -> list[str]:
    commits = evidence.unpushed(item.handoff.record.commits)
    return _labelled("Not pushed", [one_line(line, _LONGEST_SUBJECT) for line in record_text.commit_lines(commits)])


def committed_since(db: Database, work: Work, evidence: Evidence) -> list[str]:
    """The subjects let the reader tell whether a step has been done."""
    stored = memories.record_of(db, work.session.id)
    paths = [*json.loads(work.memory.files)]
    if stored:
        own = edits.of_record(db, stored.id, _MOST_FILES)
        paths += [edit.path for edit in own if edit.at <= work.thread.active_at]
    head = work.session.head if work.session.active_at <= work.thread.active_at + 1 else ""
    subjects = evidence.commits_touching(list(dict.fromkeys(paths)), work.thread.active_at, head)
    return _labelled(
        "Committed to its files since", [f'"{one_line(db.clean(each), _LONGEST_SUBJECT)}"' for each in subjects]
    )
