"""Recall at prompt time: a few one-line hits, and usually none.

Precision comes first. A memory is shown when it holds most of the prompt's specific words, the
rare ones counting for more, and a word that no memory holds counts against every one of them.
That is a proportion, so it means the same in a store of one memory as in a store of thousands.
"""

import math
import re

from engram_hooks.briefing import memory_lines
from engram_hooks.protocol import terms
from engram_hooks.protocol.text import FRAME, units
from engram_hooks.search import cues
from engram_hooks.store import closings, index, matches, memories, sessions, step_lists, unindexed
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Importance
from engram_hooks.values import Value

MOST_HITS, BUDGET = 3, 600
_OPENING = "Possibly related earlier work (mem_get_observation gives the text):"
_TICKET = r"\b([A-Z]{2,10})-(\d{2,7})\b"
_READ = 4000  # characters of the prompt
_WEIGHED, _SEARCHED = 24, 8  # words
_MOST_INDEXED = 3  # records of other sessions, at one prompt
_NEAR_THE_BEST = 0.7
_MOST_PLACES = 200
_PASSAGE = 30  # words
_COMMON = 100  # a word in this many memories is as common as it gets
_RARE = math.log(2 + _COMMON / 3)  # the weight of a word that three memories hold


class Subject(Value):
    """What a prompt is about."""

    words: list[str]
    asked: bool  # the prompt has a cue to recall


def subject_of(prompt: str) -> Subject | None:
    """None when the prompt calls for nothing."""
    prompt = prompt[:_READ].strip()
    if prompt.startswith(("/", "!")) or cues.is_pasted(prompt):
        return None
    after_cue = cues.recall_subject(prompt)
    found = terms.analyse(prompt if after_cue is None else after_cue)
    stems = found.stems
    if found.joined:  # a ticket's number is one word, and a telling word
        stems += [f"{name.lower()}{number}" for name, number in re.findall(_TICKET, prompt)]
    words = [word for word in dict.fromkeys(stems) if word not in cues.routine_stems() and len(word) > 1]
    if after_cue is None and len(words) < 2:
        return None
    return Subject(words=sorted(words, key=len, reverse=True)[:_WEIGHED], asked=after_cue is not None)


def related(db: Database, project_id: int, subject: Subject, session_id: str) -> list[Memory]:
    if not subject.words:
        return _latest_work(db, project_id, session_id)
    index.catch_up(db, unindexed.records(db, project_id, session_id, _MOST_INDEXED))
    scores = _matching(db, matches.without_turns(matches.within(db, project_id)), subject)
    stored = memories.with_ids(db, list(scores)).values()
    news = [memory for memory in stored if _is_news(db, memory, session_id, subject.asked)]
    best = max((scores[memory.id] for memory in news), default=0)
    strong = (memory for memory in news if scores[memory.id] >= _NEAR_THE_BEST * best)
    return sorted(strong, key=lambda memory: (-scores[memory.id], -memory.updated_at))[:MOST_HITS]


def _latest_work(db: Database, project_id: int, session_id: str) -> list[Memory]:
    """For a bare cue, such as "where were we?"."""
    from engram_hooks.work import handoff

    latest = sessions.latest(db, project_id, Importance.WORK, attended=True, limit=MOST_HITS + 1)
    others = (session for session in latest if session.id != session_id)
    return [found.parts[0] for session in others if (found := handoff.load(db, session))][:MOST_HITS]


def _is_news(db: Database, memory: Memory, session_id: str, asked: bool) -> bool:
    if memory.deleted_at:  # its row may still be queued
        return False
    if memory.session_id == session_id:
        # The session knows its own work, unless it asks for a note that compaction may have taken from it.
        return asked and memory.kind == "note"
    if memory.kind == "instruction":  # the briefing has it
        return False
    if memory.standing in list(Outdated) and memory.kind != "compaction":
        return False  # it was rewound or replaced, or is not in force
    if memory.kind == "summary":
        return not closings.continuations_of(db, memory.id)  # else its steps are out of date
    if memory.kind != "automatic":
        return True
    from engram_hooks.journal.record import Record

    record = Record(db, memory)
    if not record.has_gone_on(step_lists.summarised_at(db, memory.session_id or "")):
        return False  # its summary says it better
    # That the same question was once asked is not earlier work.
    source = sessions.find(db, memory.session_id or "")
    if source is None or source.importance is Importance.WORK:
        return True
    return asked and bool(record.last_turn.answer)


def _matching(db: Database, where: str, subject: Subject) -> dict[int, float]:
    counts = {word: matches.frequency(db, word, where, _COMMON) for word in subject.words}
    weights = {word: math.log(2 + _COMMON / max(1, count)) for word, count in counts.items()}
    present = sorted((word for word in counts if counts[word]), key=counts.__getitem__)[:_SEARCHED]
    if not present or (len(present) == 1 and not subject.asked):
        return {}
    # Ranking every memory that has a common word would be felt, so a memory without a rare word needs them all.
    candidates = matches.newest_with_most(db, present, len(present), where, limit=20)
    if rare := [word for word in present if counts[word] < _COMMON]:
        candidates += matches.ranked(db, rare, where, limit=30)
    return {match.id: score for match in candidates if (score := _score(match, weights, subject.asked))}


def _score(match: Match, weights: dict[str, float], asked: bool) -> float:
    """0 unless the match is strong enough to show."""
    strength = _strength(match, weights, set(filter(match.has, weights)), asked)
    if asked or not strength:
        return strength
    return _strength(match, weights, _together(match, weights), asked)


def _strength(match: Match, weights: dict[str, float], held: set[str], asked: bool) -> float:
    """The thresholds here were tuned with benchmarks/retrieval.py."""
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
        is_telling = len(held) > 2 or len(heading) <= 4 or rare == 2
        strong = coverage >= 0.9 or (coverage >= 0.6 and is_telling)
    else:
        strong = len(held) >= 4 and coverage >= 0.7
    if not strong:
        return 0.0
    return coverage + 0.5 * titled / max(len(weights), len(heading))


def _together(match: Match, words: dict[str, float]) -> set[str]:
    """The words in the title and in the best short passage. A long memory holds many words by chance."""
    places = [(place, word) for place, word in enumerate(match.body.split()) if word in words][:_MOST_PLACES]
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
        line = memory_lines.line(hit, width=110)
        if units("\n".join([*lines, line])) <= BUDGET:
            lines.insert(-1, line)
            ids.append(hit.id)
    if not ids:
        return "", []
    return "\n".join(lines), ids
