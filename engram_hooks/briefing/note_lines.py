"""The notes that a briefing lists."""

from engram_hooks.briefing import entries
from engram_hooks.project import drift
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import escaped
from engram_hooks.store.memories import Memory

MOST = 12
_MOST_PERSONAL = 3


def recent(notes: list[Memory], oldest: float) -> list[Memory]:
    """Newest first. A busy project does not push out the person's few personal notes."""
    fresh = sorted((note for note in notes if note.updated_at >= oldest), key=lambda note: -note.updated_at)
    personal = [note for note in fresh if note.scope == "personal"][:_MOST_PERSONAL]
    chosen = [*personal, *(note for note in fresh if note not in personal)][:MOST]
    return [note for note in fresh if note in chosen]


def lines(notes: list[Memory], project_id: int, checkout: Checkout) -> list[str]:
    shown = []
    for place, note in enumerate(notes):
        line = entries.line(note)
        if newer := _newer_decision(note, notes[:place]):
            line += f" (#{newer.id} is newer, on the same subject)"
        if note.project_id == project_id and not note.promoted_to:
            line += escaped(drift.remark(drift.of_files(note, checkout)))
        shown.append(line)
    return shown


def _newer_decision(note: Memory, newer: list[Memory]) -> Memory | None:
    rivals = [other for other in newer if other.type == note.type == "decision"]
    if not rivals:
        return None
    from engram_hooks.protocol import likeness
    from engram_hooks.protocol.notes import gist

    old = gist(note.title, note.content)
    return next((new for new in rivals if likeness.may_replace(gist(new.title, new.content), old)), None)
