"""Recall at prompt time: a few one-line hits, and usually none. Notes come first, and then earlier sessions.

`strength.py` says what a strong match is, and `nearness.py` and `recalled_sessions.py` which sessions are named.
"""

import re
from typing import NamedTuple

from engram_hooks.briefing import memory_lines
from engram_hooks.protocol import terms
from engram_hooks.protocol.text import FRAME, units
from engram_hooks.search import cues, strength
from engram_hooks.search.nearness import Nearness
from engram_hooks.store import index, matches, memories, unindexed
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Session

MOST_HITS, BUDGET = 3, 600
_OPENING = "Possibly related earlier work (mem_get_observation gives the text):"
_TICKET = r"\b([A-Z]{2,10})-(\d{2,7})\b"
_READ = 4000  # characters of the prompt
_WEIGHED, _SEARCHED = 24, 8  # words
_MOST_RECORDS_INDEXED, _MOST_TURNS_INDEXED = 3, 12  # of other sessions, at one prompt
_NEAR_THE_BEST = 0.7


class Subject(NamedTuple):
    """What a prompt is about."""

    words: list[str]
    asked: bool  # the prompt has a cue to recall
    lead: list[str]  # the words of its first line. What follows may be a log that does not look like one


def subject_of(prompt: str) -> Subject | None:
    """None when the prompt calls for nothing."""
    lines = cues.own_lines(prompt.strip())
    prompt = "\n".join(lines)[:_READ]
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
    opening = set(terms.analyse(lines[0][:_READ]).stems) if len(lines) > 1 else set(words)
    weighed = sorted(words, key=lambda word: (word not in opening, -len(word)))[:_WEIGHED]
    return Subject(words=weighed, asked=after_cue is not None, lead=[word for word in weighed if word in opening])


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
    nearness = Nearness(strength.weights_of(counts), subject.lead, subject.asked, asker)
    handoffs = [match for match in found if match.kind != "note"]
    near = list(filter(nearness.is_enough, handoffs))
    found_notes = [match for match in found if match.kind == "note"]
    if not near and len(handoffs) <= len(found_notes):
        return _strong_notes(db, found_notes, nearness.weights, subject, own)[:MOST_HITS]
    from engram_hooks.search import recalled_sessions  # most prompts do without the journal

    earlier = recalled_sessions.Chooser(db, nearness, asker).best(near)
    work = [memory for memory in earlier if not recalled_sessions.is_only_talk(db, memory)]
    # A question that was asked before is a cue, and the note that answers it serves better than those askings.
    as_asked = Subject(words=subject.words, asked=subject.asked or len(work) < len(earlier), lead=subject.lead)
    notes = _among_notes_alone(db, matches.notes_only(where), as_asked, own)
    return [*notes, *work][:MOST_HITS] if notes else earlier[:MOST_HITS]


def _counts(db: Database, words: list[str], where: str) -> dict[str, int]:
    return {word: matches.frequency(db, word, where, strength.COMMON) for word in words}


def _candidates(db: Database, where: str, counts: dict[str, int], subject: Subject) -> list[Match]:
    """Ranking every memory that has a common word would be felt, so a memory without a rare word needs them all."""
    present = sorted((word for word in counts if counts[word]), key=counts.__getitem__)[:_SEARCHED]
    found = matches.newest_with_most(db, present, len(present), where, limit=20) if present else []
    only_in_turns = [word for word in counts if not counts[word]]  # if anywhere. Turns are not counted
    rare = only_in_turns + [word for word in present if counts[word] < strength.COMMON]
    if rare:
        found += matches.ranked(db, rare, where, limit=30)
    return list({match.id: match for match in found}.values())


def _among_notes_alone(db: Database, where: str, subject: Subject, own: str) -> list[Memory]:
    """So that sessions neither fill the candidates nor make a word look common."""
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
