"""Recall at prompt time: a few one-line hits, and usually none. Notes come first, and then earlier sessions.

A strong match holds most of the prompt's specific words, the rare ones counting for more, and a word that no memory
holds counts against every one of them. That is a proportion, so it means the same in a store of one memory as in a
store of thousands. `recalled_sessions.py` chooses the sessions.
"""

import re

from engram_hooks.briefing import memory_lines
from engram_hooks.protocol import terms
from engram_hooks.protocol.text import FRAME, units
from engram_hooks.search import cues, recalled_sessions, strength
from engram_hooks.store import index, matches, memories, unindexed
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Session
from engram_hooks.values import Value

MOST_HITS, BUDGET = 3, 600
_OPENING = "Possibly related earlier work (mem_get_observation gives the text):"
_TICKET = r"\b([A-Z]{2,10})-(\d{2,7})\b"
_READ = 4000  # characters of the prompt
_WEIGHED, _SEARCHED = 24, 8  # words
_MOST_RECORDS_INDEXED, _MOST_TURNS_INDEXED = 3, 12  # of other sessions, at one prompt
_NEAR_THE_BEST = 0.7


class Subject(Value):
    """What a prompt is about."""

    words: list[str]
    asked: bool  # the prompt has a cue to recall


def subject_of(prompt: str) -> Subject | None:
    """None when the prompt calls for nothing."""
    prompt = cues.without_logs(prompt[:_READ].strip())
    if prompt.startswith(("/", "!")):
        return None
    after_cue = cues.recall_subject(prompt)
    found = terms.analyse(prompt if after_cue is None else after_cue)
    stems = found.stems
    if found.joined:  # a ticket's number is one word, and a telling word
        stems += [f"{name.lower()}{number}" for name, number in re.findall(_TICKET, prompt)]
    words = [word for word in dict.fromkeys(stems) if word not in cues.routine_stems() and len(word) > 1]
    if len(words) < (2 if after_cue is None else 1):
        return None
    return Subject(words=sorted(words, key=len, reverse=True)[:_WEIGHED], asked=after_cue is not None)


def related(db: Database, project_id: int, subject: Subject, asker: Session | None) -> list[Memory]:
    """The session `asker` is not told of itself, or of what its briefing has quoted."""
    own = asker.id if asker else ""
    queued = unindexed.records(db, project_id, own, _MOST_RECORDS_INDEXED)
    index.catch_up(db, queued + unindexed.turns(db, project_id, own, _MOST_TURNS_INDEXED))
    where = matches.within(db, project_id)
    counts = _counts(db, subject.words, matches.without_turns(where))
    found = _candidates(db, where, counts, subject)
    if not found:
        return []
    if any(match.kind != "note" for match in found):  # however often it was asked, that makes no word common
        notes = _notes(db, matches.notes_only(where), subject, own)
    else:
        notes = _strong_notes(db, found, strength.weights_of(counts), subject, own)
    chooser = recalled_sessions.Chooser(db, strength.weights_of(counts), subject.asked, asker, with_talk=not notes)
    return [*notes, *chooser.best([match for match in found if match.kind != "note"])][:MOST_HITS]


def _counts(db: Database, words: list[str], where: str) -> dict[str, int]:
    return {word: matches.frequency(db, word, where, strength.COMMON) for word in words}


def _candidates(db: Database, where: str, counts: dict[str, int], subject: Subject) -> list[Match]:
    """Ranking every memory that has a common word would be felt, so a memory without a rare word needs them all."""
    present = sorted((word for word in counts if counts[word]), key=counts.__getitem__)[:_SEARCHED]
    found = matches.newest_with_most(db, present, len(present), where, limit=20) if present else []
    rare = [word for word in counts if not counts[word]] + [word for word in present if counts[word] < strength.COMMON]
    if rare:
        found += matches.ranked(db, rare, where, limit=30)
    return list({match.id: match for match in found}.values())


def _notes(db: Database, where: str, subject: Subject, own: str) -> list[Memory]:
    if not matches.newest_with_most(db, subject.words, 1, where, limit=1):
        return []
    counts = _counts(db, subject.words, where)
    return _strong_notes(db, _candidates(db, where, counts, subject), strength.weights_of(counts), subject, own)


def _strong_notes(
    db: Database, found: list[Match], weights: dict[str, float], subject: Subject, own: str
) -> list[Memory]:
    """A session knows its own notes, unless it asks for one that a compaction may have taken from it."""
    scores = {match.id: score for match in found if (score := strength.of(match, weights, subject.asked))}
    stored = memories.with_ids(db, list(scores)).values()
    live = (note for note in stored if not (note.deleted_at or note.standing in list(Outdated)))
    news = [note for note in live if subject.asked or not own or note.session_id != own]
    best = max((scores[note.id] for note in news), default=0)
    strong = (note for note in news if scores[note.id] >= _NEAR_THE_BEST * best)
    return sorted(strong, key=lambda note: (-scores[note.id], -note.updated_at))


def render(hits: list[Memory]) -> tuple[str, list[int]]:
    """The text to inject, and the ids that fitted in it."""
    lines, ids = [f"<{FRAME}>", _OPENING, f"</{FRAME}>"], []
    for hit in hits:
        line = memory_lines.line(hit, width=110)
        if units("\n".join([*lines, line])) <= BUDGET:
            lines.insert(-1, line)
            ids.append(hit.id)
    if not ids:
        return "", []
    return "\n".join(lines), ids
