"""Recall at prompt time: a few one-line hits, and usually none.

Precision comes first. A memory is shown when it holds most of the prompt's specific words, the
rare ones counting for more, and a word that no memory holds counts against every one of them.
That is a proportion, so it means the same in a store of one memory as in a store of thousands.
"""

import math
import re

from engram_hooks.briefing import entries, handoff
from engram_hooks.protocol import cues, terms
from engram_hooks.protocol.text import FRAME, units
from engram_hooks.store import memories, search, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory

MOST_HITS, BUDGET = 3, 600
_OPENING = "Possibly related earlier work (mem_get_observation gives the text):"
_TICKET = r"\b([A-Z]{2,10})-(\d{2,7})\b"
_READ = 4000  # characters of the prompt
_WEIGHED, _SEARCHED = 24, 8  # words
_PASSAGE = 30  # words
_COMMON = 100  # a word in this many memories is as common as it gets
_RARE = math.log(2 + _COMMON / 3)  # the weight of a word that three memories hold


def subject_words(prompt: str) -> tuple[list[str], bool] | None:
    """The words to look for and whether recall was asked for, or None when the prompt calls for nothing."""
    prompt = prompt[:_READ].strip()
    if prompt.startswith(("/", "!")) or cues.is_pasted(prompt):
        return None
    subject = cues.recall_subject(prompt)
    found = terms.analyse(prompt if subject is None else subject)
    # A ticket's number is one word, and a telling one.
    tickets = [f"{name.lower()}{number}" for name, number in re.findall(_TICKET, prompt)] if found.joined else []
    stems = dict.fromkeys(found.stems + tickets)
    words = [word for word in stems if word not in cues.routine_stems() and len(word) > 1]
    return (words, subject is not None) if subject is not None or len(words) >= 2 else None


def related(db: Database, project_id: int, words: list[str], asked: bool, session_id: str) -> list[Memory]:
    if not words:
        newest = sorted(handoff.ranked(db, project_id, "", 4), key=lambda s: (-s.weight, -s.attended, -s.active_at))
        found = (
            handoff.load(db, session)
            for session in newest[:4]
            if session.id != session_id and session.weight == sessions.WORK
        )
        return [other.parts[0] for other in found if other][:MOST_HITS]
    scores = _matching(db, search.within(project_id), words, asked)
    stored = memories.with_ids(db, list(scores)).values()
    news = [memory for memory in stored if _is_news(db, memory, session_id, asked)]
    best = max((scores[memory.id] for memory in news), default=0)
    strong = (memory for memory in news if scores[memory.id] >= 0.7 * best)
    return sorted(strong, key=lambda memory: (-scores[memory.id], -memory.updated_at))[:MOST_HITS]


def _is_news(db: Database, memory: Memory, session_id: str, asked: bool) -> bool:
    if memory.session_id == session_id:
        # The session knows its own work, unless it asks for a note that compaction may have taken from it.
        return asked and memory.kind == "note"
    # That the same question was once asked is not earlier work.
    source = sessions.find(db, memory.session_id or "") if memory.kind == "automatic" else None
    return not source or source.weight == sessions.WORK or (asked and "## Last answer" in memory.content)


def _matching(db: Database, where: str, words: list[str], asked: bool) -> dict[int, float]:
    words = sorted(words, key=len, reverse=True)[:_WEIGHED]
    counts = {word: search.frequency(db, word, where, _COMMON) for word in words}
    weights = {word: math.log(2 + _COMMON / max(1, count)) for word, count in counts.items()}
    present = sorted((word for word in words if counts[word]), key=counts.__getitem__)[:_SEARCHED]
    if len(present) < (1 if asked else 2):
        return {}
    # Ranking every memory that has a common word would be felt, and one that has no rare word needs them all.
    rare = [word for word in present if counts[word] < _COMMON]
    candidates = search.newest_with_most(db, present, len(present), where, 20)
    candidates += search.ranked(db, rare, where, 30) if rare else []
    return {match.id: score for match in candidates if (score := _score(match, weights, asked))}


def _score(match: search.Match, weights: dict[str, float], asked: bool) -> float:
    """0 unless the match is strong enough to show."""
    strength = _strength(match, weights, set(filter(match.has, weights)), asked)
    return strength if asked or not strength else _strength(match, weights, _together(match, weights), asked)


def _strength(match: search.Match, weights: dict[str, float], held: set[str], asked: bool) -> float:
    coverage = sum(map(weights.__getitem__, held)) / sum(weights.values())
    heading = set(match.title.split()) - cues.routine_stems()
    titled = len(heading.intersection(held))
    rare = sum(weights[word] >= _RARE for word in heading.intersection(held))
    if asked:
        strong = coverage >= 0.33 or rare > 0
    elif any(not word.isalpha() and not word.isdigit() and match.has(word) for word in weights) and len(weights) <= 12:
        return 2.0 + coverage  # the prompt names its ticket
    elif titled >= 3:
        # A long prompt can never be mostly covered, but it can cover most of a title.
        strong = coverage >= 0.5 or titled >= 0.6 * len(heading)
    elif titled == 2:
        strong = coverage >= (0.6 if len(held) > 2 or len(heading) <= 4 or rare == 2 else 0.9)
    else:
        strong = len(held) >= 4 and coverage >= 0.7
    return strong * (coverage + 0.5 * titled / max(len(weights), len(heading)))


def _together(match: search.Match, words: dict[str, float]) -> set[str]:
    """The words in the title and in the best short passage. A long memory holds many words by chance."""
    places = [(place, word) for place, word in enumerate(match.body.split()) if word in words][:200]
    passages = (
        {word for place, word in places[n : n + _PASSAGE] if place - start < _PASSAGE}
        for n, (start, _) in enumerate(places)
    )
    titled = words.keys() & match.title.split()
    return max((titled | passage for passage in passages), key=len, default=titled)


def render(hits: list[Memory]) -> tuple[str, list[int]]:
    """The text to inject, and the ids that fitted in it."""
    lines, ids = [f"<{FRAME}>", _OPENING, f"</{FRAME}>"], []
    for hit in hits:
        line = entries.line(hit, 110)
        if units("\n".join([*lines, line])) <= BUDGET:
            lines.insert(-1, line)
            ids.append(hit.id)
    return "\n".join(lines) if ids else "", ids
