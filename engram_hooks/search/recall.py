"""Recall at prompt time: a few one-line hits, and usually none. Notes come first, and then earlier sessions.

A strong match holds most of the prompt's specific words, the rare ones counting for more, and a word that no memory
holds counts against every one of them. That is a proportion, so it means the same in a store of one memory as in a
store of thousands.

Any row of a session can match: a turn, its record or a summary. The prompts that open a session say what it is about,
so a few shared words are enough there. Once it is at work or has had a hit, an earlier session is named only on a cue
or by its title.

The thresholds for sessions were tuned with benchmarks/recall.py, and those for notes with benchmarks/retrieval.py.
"""

import math
import re
from typing import NamedTuple

from engram_hooks.briefing import memory_lines
from engram_hooks.search import cues
from engram_hooks.store import closings, facts, index, matches, memories, sessions, turns
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory, Outdated
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.text import terms
from engram_hooks.text.strings import FRAME, units

_COMMON = 100  # a word in this many memories is as common as it gets
_RARE = math.log(2 + _COMMON / 3)  # the weight of a word that three memories hold
_MOST_PLACES = 200
_PASSAGE = 30  # words

_ENOUGH_WORDS, _ENOUGH_COVERAGE = 3, 0.55  # either will do
_COVERAGE_BY_RARE_WORDS = 0.4

_MOST_EDITS = 100

MOST_HITS, BUDGET = 3, 600
_OPENING = "Possibly related earlier work (mem_get_observation gives the text):"
_TICKET = r"\b([A-Z]{2,10})-(\d{2,7})\b"
_READ = 4000  # characters of the prompt
_WEIGHED, _SEARCHED = 24, 8  # words
_MOST_RECORDS_INDEXED, _MOST_TURNS_INDEXED = 3, 12  # of other sessions, at one prompt
_NEAR_THE_BEST = 0.7


def _weights_of(counts: dict[str, int]) -> dict[str, float]:
    """From how many memories hold each word."""
    return {word: math.log(2 + _COMMON / max(1, count)) for word, count in counts.items()}


def _coverage_of(held: set[str], weights: dict[str, float]) -> float:
    return sum(map(weights.__getitem__, held)) / sum(weights.values())


def _strength_of_match(match: Match, weights: dict[str, float], asked: bool) -> float:
    """0 unless the match is strong enough to show."""
    strength = _strength(match, weights, set(filter(match.has, weights)), asked)
    if asked or not strength:
        return strength
    return _strength(match, weights, _together(match, weights), asked)


def _strength(match: Match, weights: dict[str, float], held: set[str], asked: bool) -> float:
    coverage = _coverage_of(held, weights)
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


class _SessionMatcher:
    def __init__(self, weights: dict[str, float], lead: list[str], is_asked: bool, asker: Session | None) -> None:
        """`weights` has all the prompt's words, and `lead` those of its first line."""
        self.weights, self.is_asked = weights, is_asked
        self._lead = {word: weights[word] for word in lead}
        self._is_opening = asker is None or not (asker.recalled or asker.importance is Importance.WORK)

    def held(self, match: Match) -> set[str]:
        return set(filter(match.has, self.weights))

    def is_enough(self, match: Match) -> bool:
        held = self.held(match)
        if self.is_asked:
            return self.is_close(match)
        if self._is_opening:
            return len(held) >= _ENOUGH_WORDS or (len(held) > 1 and self.is_close(match))
        return len(held.intersection(match.title.split())) >= _ENOUGH_WORDS and self.is_close(match)

    def is_close(self, match: Match) -> bool:
        """It is a strong match, or has much of an opening prompt's first line."""
        held = self.held(match) & self._lead.keys()
        if self._is_opening and len(held) > 1:
            are_rare = all(self._lead[word] >= _RARE for word in held)
            if _coverage_of(held, self._lead) >= (_COVERAGE_BY_RARE_WORDS if are_rare else _ENOUGH_COVERAGE):
                return True
        return bool(_strength_of_match(match, self.weights, self.is_asked))


class _SessionChooser:
    def __init__(self, db: Database, matcher: _SessionMatcher, asker: Session | None) -> None:
        self._db, self._matcher = db, matcher
        self._known = {asker.id, *(() if matcher.is_asked else asker.quoted)} if asker else set()

    def best(self, found: list[Match]) -> list[Memory]:
        """One memory of each session, best first, from rows that are near enough."""
        of_turns = turns.with_ids(self._db, [-match.id for match in found if match.id < 0])
        owners = {-id: record_id for id, (record_id, _) in of_turns.items()}
        stored = memories.with_ids(self._db, [owners.get(match.id, match.id) for match in found])
        scored = []
        for match in found:
            memory = stored.get(owners.get(match.id, match.id))
            if memory and self._is_news(memory) and (score := self._score(match, memory)):
                scored.append((score, memory))
        by_session: dict[str | None, Memory] = {}
        for _, memory in sorted(scored, key=lambda pair: (-pair[0], -pair[1].updated_at)):
            by_session.setdefault(memory.session_id, memory)
        return list(by_session.values())

    def _is_news(self, memory: Memory) -> bool:
        if memory.deleted_at or memory.session_id in self._known or memory.kind == "instruction":
            return False
        if memory.kind == "summary":  # if it was rewound or continued, its steps are out of date
            return not (memory.standing or closings.continuations_of(self._db, memory.id))
        return True

    def _score(self, match: Match, memory: Memory) -> float:
        """Words that are in the paths of the session's edits count again. With no edits, it has to be close."""
        held, record_id = self._matcher.held(match), memories.record_id(self._db, memory.session_id or "")
        paths = " ".join(facts.edited_paths(self._db, record_id, _MOST_EDITS)).lower()
        if not paths and not (self._matcher.is_close(match) and self._has_found_something(memory)):
            return 0.0
        coverage = _coverage_of(held, self._matcher.weights)
        return (match.score or coverage) * (1 + sum(word in paths for word in held))

    def _has_found_something(self, memory: Memory) -> bool:
        """That the same question was once asked is not earlier work."""
        answers = (turn.answer for turn in turns.latest(self._db, memory.id, 1) if turn.answer)
        return not (is_only_talk(self._db, memory) and all(map(cues.knows_nothing, answers)))


def is_only_talk(db: Database, memory: Memory) -> bool:
    """Whether it is the record of a session that only answered a few questions."""
    session = sessions.find(db, memory.session_id or "") if memory.kind == "automatic" else None
    return session is not None and session.importance is not Importance.WORK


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
    queued = index.queued_records(db, project_id, own, _MOST_RECORDS_INDEXED)
    index.update_rows(db, queued + index.queued_turns(db, project_id, own, _MOST_TURNS_INDEXED))
    where = matches.within(db, project_id)
    counts = _counts(db, subject.words, matches.without_turns(where))
    found = _candidates(db, where, counts, subject)
    if not found:
        return []
    matcher = _SessionMatcher(_weights_of(counts), subject.lead, subject.asked, asker)
    handoffs = [match for match in found if match.kind != "note"]
    near = list(filter(matcher.is_enough, handoffs))
    found_notes = [match for match in found if match.kind == "note"]
    if not near and len(handoffs) <= len(found_notes):
        return _strong_notes(db, found_notes, matcher.weights, subject, own)[:MOST_HITS]

    earlier = _SessionChooser(db, matcher, asker).best(near)
    work = [memory for memory in earlier if not is_only_talk(db, memory)]
    # A question that was asked before is a cue, and the note that answers it serves better than those askings.
    as_asked = Subject(words=subject.words, asked=subject.asked or len(work) < len(earlier), lead=subject.lead)
    notes = _among_notes_alone(db, matches.notes_only(where), as_asked, own)
    return [*notes, *work][:MOST_HITS] if notes else earlier[:MOST_HITS]


def _counts(db: Database, words: list[str], where: str) -> dict[str, int]:
    return {word: matches.frequency(db, word, where, _COMMON) for word in words}


def _candidates(db: Database, where: str, counts: dict[str, int], subject: Subject) -> list[Match]:
    """Ranking every memory that has a common word would be felt, so a memory without a rare word needs them all."""
    present = sorted((word for word in counts if counts[word]), key=counts.__getitem__)[:_SEARCHED]
    found = matches.newest_with_most(db, present, len(present), where, limit=20) if present else []
    only_in_turns = [word for word in counts if not counts[word]]  # if anywhere. Turns are not counted
    rare = only_in_turns + [word for word in present if counts[word] < _COMMON]
    if rare:
        found += matches.ranked(db, rare, where, limit=30)
    return list({match.id: match for match in found}.values())


def _among_notes_alone(db: Database, where: str, subject: Subject, own: str) -> list[Memory]:
    """So that sessions neither fill the candidates nor make a word look common."""
    if not matches.newest_with_most(db, subject.words, 1, where, limit=1):
        return []
    counts = _counts(db, subject.words, where)
    return _strong_notes(db, _candidates(db, where, counts, subject), _weights_of(counts), subject, own)


def _strong_notes(
    db: Database, found: list[Match], weights: dict[str, float], subject: Subject, own: str
) -> list[Memory]:
    """A session knows its own notes, unless it asks for one that a compaction may have taken from it."""
    scores = {match.id: score for match in found if (score := _strength_of_match(match, weights, subject.asked))}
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
