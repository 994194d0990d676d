"""Whether an earlier session's row of the index is near enough to a prompt for recall to consider it.

The prompts that open a session say what it is about, so a few shared words are enough there. Once it is at work or has
had a hit, an earlier session is named only on a cue or by its title. The thresholds were tuned with
benchmarks/recall.py.
"""

from engram_hooks.search import strength
from engram_hooks.store.matches import Match
from engram_hooks.store.sessions import Importance, Session

_ENOUGH_WORDS, _ENOUGH_COVERAGE = 3, 0.55  # either will do
_COVERAGE_BY_RARE_WORDS = 0.4


class Nearness:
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
            are_rare = all(self._lead[word] >= strength.RARE for word in held)
            if strength.coverage_of(held, self._lead) >= (_COVERAGE_BY_RARE_WORDS if are_rare else _ENOUGH_COVERAGE):
                return True
        return bool(strength.of(match, self.weights, self.is_asked))
