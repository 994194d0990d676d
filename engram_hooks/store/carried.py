"""What a summary has from the summaries that it continues: each section that it does not give, and the plan.

Nothing is copied, so that correcting or erasing an earlier summary reaches all that follow it.
"""

import json
from collections.abc import Iterable

from engram_hooks.protocol import sections, summaries
from engram_hooks.protocol.sections import Sections
from engram_hooks.store.closings import STILL_CONTINUES
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory

PLAN = "Plan"
NAMES = (*sections.SUMMARY, PLAN)

# On each way back from a summary, the first that has the text. `?2` is its JSON path, or NULL for the plan.
_TEXT = """
    SELECT coalesce(CASE WHEN ?2 IS NULL THEN plan ELSE json_extract(sections, ?2) END, '')
    FROM memories JOIN step_lists ON memory_id = memories.id WHERE memories.id = {} AND deleted_at IS NULL
"""
_NEAREST = f"""
    WITH RECURSIVE earlier (id, text) AS (
        SELECT ?1, ''
        UNION
        SELECT closings.memory_id, ({_TEXT.format("closings.memory_id")})
        FROM earlier JOIN closings ON cause_id = earlier.id WHERE earlier.text = '' AND {STILL_CONTINUES}
    )
    SELECT text FROM earlier WHERE text != '' ORDER BY id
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
            texts = [text for (text,) in db.run(_NEAREST, summary.id, f'$."{name}"')]
        if texts:
            found[name] = "\n".join(dict.fromkeys(texts))
    return found


def _plans(db: Database, summary_id: int) -> list[str]:
    own = [plan for (plan,) in db.run("SELECT plan FROM step_lists WHERE memory_id = ? AND plan != ''", summary_id)]
    return own or [text for (text,) in db.run(_NEAREST, summary_id, None)]


def whole(db: Database, summary: Memory, names: Iterable[str] = NAMES) -> Sections:
    """Its own sections, and those of these that carry over."""
    own: Sections = json.loads(summary.sections)
    return own | over(db, summary, names)


def missing(db: Database, summary: Memory) -> tuple[str, ...]:
    """The sections that keep it from being complete."""
    return summaries.missing(whole(db, summary, sections.REQUIRED))
