"""What a summary's Instructions ask of one task. They go with the task, and are no standing rules."""

from engram_hooks.protocol import lists
from engram_hooks.store import memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.values import Value
from engram_hooks.work import handoff
from engram_hooks.work.fold import Folded
from engram_hooks.work.handoff import Handoff

_MOST_SUMMARIES = 8


class Constraints(Value):
    summary: Memory
    items: list[str]


def of(db: Database, lead: Handoff, thread: Folded | None) -> Constraints | None:
    """From the newest summary on the thread that has any, since a later one often leaves them unsaid."""
    ids = [part.id for part in lead.parts if part.kind == "summary"]
    if thread:
        ids += [each.memory_id for each in reversed(thread.lists)]
    for id in list(dict.fromkeys(ids))[:_MOST_SUMMARIES]:
        summary = memories.get(db, id)
        if items := lists.items(handoff.sections_of(db, summary).get("Instructions", "")):
            return Constraints(summary=summary, items=items)
    return None
