"""The notes that a briefing lists."""

from itertools import combinations

from engram_hooks.briefing import memory_lines
from engram_hooks.project import drift
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.protocol.text import escaped, without_bold
from engram_hooks.store import knowledge
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory

MOST = 12
_MOST_PERSONAL, _LEAST_OTHERS = 3, 3
_MOST_WHOLE, _LONGEST_WHOLE = 3, 900


def recent(notes: list[Memory], oldest: float) -> list[Memory]:
    """Decisions and conventions, and then the rest, each newest first. Neither pushes out a few personal notes."""
    fresh = sorted((note for note in notes if note.updated_at >= oldest), key=_rank)
    personal = [note for note in fresh if note.scope == "personal"][:_MOST_PERSONAL]
    others = [note for note in fresh if note.type not in knowledge.NOTE_TYPES and note not in personal]
    kept = [*personal, *others[:_LEAST_OTHERS]]
    chosen = [*kept, *(note for note in fresh if note not in kept)][:MOST]
    return [note for note in fresh if note in chosen]


def _rank(note: Memory) -> tuple[bool, float]:
    return note.type not in knowledge.NOTE_TYPES, -note.updated_at


def lines(
    db: Database,
    notes: list[Memory],
    project_id: int,
    queries: GitQueries,
    whole_from: set[str],
    beside: dict[int, list[str]],
) -> list[str]:
    """Their titles. The latest few from the sessions `whole_from` have their text too, being that work's findings.

    `beside` has the docs' lines for some of them, by id.
    """
    shown, replaced_by = [], _newer_decisions(notes)
    whole = [note for note in notes if note.session_id in whole_from and not note.promoted_to][:_MOST_WHOLE]
    own = [note for note in notes if note.project_id == project_id and not note.promoted_to]
    drifts = drift.of_each_anywhere(db, own, queries)
    for note in notes:
        line = memory_lines.line(note)
        if note.id in replaced_by:
            line += f" (#{replaced_by[note.id]} is newer, on the same subject)"
        line += escaped(drift.remark(drifts.get(note.id, {})))
        if note in whole and len(note.content) <= _LONGEST_WHOLE:
            line += escaped(f"\n  Its whole text: {' '.join(without_bold(note.content).split())}")
        shown.append(line + "".join(escaped(f"\n  {each}") for each in beside.get(note.id, ())))
    return shown


def _newer_decisions(notes: list[Memory]) -> dict[int, int]:
    """For each decision that a newer one may replace, the id of the newest such. `notes` are newest first."""
    decisions = [note for note in notes if note.type == "decision"]
    if len(decisions) < 2:
        return {}
    from engram_hooks.protocol import likeness
    from engram_hooks.protocol.notes import gist

    found: dict[int, int] = {}
    gists = [(note.id, gist(note.title, note.content)) for note in decisions]
    for (new_id, new), (old_id, old) in combinations(gists, 2):
        if likeness.may_replace(new, old):
            found.setdefault(old_id, new_id)
    return found
