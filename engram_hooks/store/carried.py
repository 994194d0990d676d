"""What a summary has from the summaries that it continues: each section that it does not give, and the plan.

Sections are looked up when they are read, so that correcting or erasing a summary reaches all that follow it. Only a
title and steps are copied, and `take_back` erases those copies.
"""

import json
from collections.abc import Iterable

from engram_hooks.protocol import sections, summaries
from engram_hooks.protocol.sections import Sections
from engram_hooks.store import memories, step_lists
from engram_hooks.store.closings import STILL_CONTINUES
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory

PLAN = "Plan"
NAMES = (*sections.SUMMARY, PLAN)

_OF_A_SECTION = "json_extract(sections, ?2)"
_OF_THE_PLAN = "plan"
# On each way back from summary ?1, the first that has some text. A way ends at a record or a deleted summary, which the
# inner query does not find.
_NEAREST = f"""
    WITH RECURSIVE earlier (id, text) AS (
        SELECT ?1, ''
        UNION
        SELECT closings.memory_id, (
            SELECT coalesce({{text}}, '') FROM memories JOIN step_lists ON step_lists.memory_id = memories.id
            WHERE memories.id = closings.memory_id AND deleted_at IS NULL
        )
        FROM earlier JOIN closings ON cause_id = earlier.id WHERE earlier.text = '' AND {STILL_CONTINUES}
    )
    SELECT text FROM earlier WHERE text != '' ORDER BY id
"""
_LATER = """
    WITH RECURSIVE later (id) AS (
        SELECT ?1 UNION SELECT cause_id FROM later JOIN closings ON memory_id = later.id WHERE state = 'continued'
    )
    SELECT id FROM later WHERE id != ?1
"""


def over(db: Database, summary: Memory, names: Iterable[str] = NAMES) -> Sections:
    """Those of these sections that the summary's own text lacks. Its own plan counts, since its text never has that."""
    own, found = json.loads(summary.sections), {}
    for name in names:
        if name == PLAN:
            texts = _plans(db, summary.id)
        elif own.get(name):
            continue
        else:
            texts = [text for (text,) in db.run(_NEAREST.format(text=_OF_A_SECTION), summary.id, f'$."{name}"')]
        if texts:
            found[name] = "\n".join(dict.fromkeys(texts))
    return found


def _plans(db: Database, summary_id: int) -> list[str]:
    own = [plan for (plan,) in db.run("SELECT plan FROM step_lists WHERE memory_id = ? AND plan != ''", summary_id)]
    return own or [text for (text,) in db.run(_NEAREST.format(text=_OF_THE_PLAN), summary_id)]


def whole(db: Database, summary: Memory, names: Iterable[str] = NAMES) -> Sections:
    """Its own sections, and those of these that carry over."""
    own: Sections = json.loads(summary.sections)
    return own | over(db, summary, names)


def missing(db: Database, summary: Memory) -> tuple[str, ...]:
    """The sections that keep it from being complete."""
    return summaries.missing(whole(db, summary, sections.REQUIRED))


def take_back(db: Database, erased: Memory) -> None:
    """Before a summary or a record is erased: its title and its steps, where later summaries have only copied them."""
    listed = step_lists.of_summary(db, erased.id)
    copied = set((listed.steps or {}).values()) if listed else set()
    for later in memories.with_ids(db, [id for (id,) in db.run(_LATER, erased.id)]).values():
        own, theirs = json.loads(later.sections), step_lists.of_summary(db, later.id)
        if not own.get("Goal") and later.title == erased.title:
            memories.replace_title(db, later, summaries.title(own))
        if theirs and theirs.steps and not own.get("Next Steps"):
            step_lists.correct(db, later.id, [text for text in theirs.steps.values() if text not in copied])
