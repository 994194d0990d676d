"""Which earlier sessions recall names. Any row of a session can match: a turn, its record or a summary.

The prompts that open a session say what it is about, so a few shared words are enough there. Once it is at work or has
had a hit, an earlier session is named only on a cue or by its title. The thresholds were
tuned with benchmarks/recall.py.
"""

from engram_hooks.search import cues, strength
from engram_hooks.store import closings, facts, memories, sessions, turns
from engram_hooks.store.database import Database
from engram_hooks.store.matches import Match
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session

_ENOUGH_WORDS, _ENOUGH_COVERAGE = 3, 0.55  # either will do
_COVERAGE_BY_RARE_WORDS = 0.4
_MOST_EDITS = 100


class Chooser:
    def __init__(
        self, db: Database, weights: dict[str, float], lead: list[str], is_asked: bool, asker: Session | None
    ) -> None:
        """`weights` has all the prompt's words, and `lead` those of its first line."""
        self._db, self._weights, self._is_asked = db, weights, is_asked
        self._lead = {word: weights[word] for word in lead}
        self._known = {asker.id, *(() if is_asked else asker.quoted)} if asker else set()
        self._is_opening = asker is None or not (asker.recalled or asker.importance is Importance.WORK)

    def best(self, found: list[Match]) -> list[Memory]:
        """One memory of each session, best first."""
        found = list(filter(self._is_enough, found))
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

    def _held(self, match: Match) -> set[str]:
        return set(filter(match.has, self._weights))

    def _is_enough(self, match: Match) -> bool:
        held = self._held(match)
        if self._is_asked:
            return self._is_close(match)
        if self._is_opening:
            return len(held) >= _ENOUGH_WORDS or (len(held) > 1 and self._is_close(match))
        return len(held.intersection(match.title.split())) >= _ENOUGH_WORDS and self._is_close(match)

    def _is_close(self, match: Match) -> bool:
        """It is a strong match, or has much of an opening prompt's first line."""
        held = self._held(match) & self._lead.keys()
        if self._is_opening and len(held) > 1:
            are_rare = all(self._lead[word] >= strength.RARE for word in held)
            if strength.coverage_of(held, self._lead) >= (_COVERAGE_BY_RARE_WORDS if are_rare else _ENOUGH_COVERAGE):
                return True
        return bool(strength.of(match, self._weights, self._is_asked))

    def _is_news(self, memory: Memory) -> bool:
        if memory.deleted_at or memory.session_id in self._known or memory.kind == "instruction":
            return False
        if memory.kind == "summary":  # if it was rewound or continued, its steps are out of date
            return not (memory.standing or closings.continuations_of(self._db, memory.id))
        return True

    def _score(self, match: Match, memory: Memory) -> float:
        """Words that are in the paths of the session's edits count again. With no edits, it has to be close."""
        held, record_id = self._held(match), memories.record_id(self._db, memory.session_id or "")
        paths = " ".join(facts.edited_paths(self._db, record_id, _MOST_EDITS)).lower()
        if not paths and not (self._is_close(match) and self._has_found_something(memory)):
            return 0.0
        return (match.score or strength.coverage_of(held, self._weights)) * (1 + sum(word in paths for word in held))

    def _has_found_something(self, memory: Memory) -> bool:
        """That the same question was once asked is not earlier work."""
        answers = (turn.answer for turn in turns.latest(self._db, memory.id, 1) if turn.answer)
        return not (is_only_talk(self._db, memory) and all(map(cues.knows_nothing, answers)))


def is_only_talk(db: Database, memory: Memory) -> bool:
    """Whether it is the record of a session that only answered a few questions."""
    session = sessions.find(db, memory.session_id or "") if memory.kind == "automatic" else None
    return session is not None and session.importance is not Importance.WORK
