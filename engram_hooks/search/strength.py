"""Whether a row of the index matches a prompt strongly enough for recall to name it.

A strong match holds most of the prompt's specific words, the rare ones counting for more, and a word that no memory
holds counts against every one of them. That is a proportion, so it means the same in a store of one memory as in a
store of thousands.
"""

import math

from engram_hooks.search import cues
from engram_hooks.store.matches import Match

COMMON = 100  # a word in this many memories is as common as it gets
RARE = math.log(2 + COMMON / 3)  # the weight of a word that three memories hold
_MOST_PLACES = 200
_PASSAGE = 30  # words


def weights_of(counts: dict[str, int]) -> dict[str, float]:
    """From how many memories hold each word."""
    return {word: math.log(2 + COMMON / max(1, count)) for word, count in counts.items()}


def coverage_of(held: set[str], weights: dict[str, float]) -> float:
    return sum(map(weights.__getitem__, held)) / sum(weights.values())


def of(match: Match, weights: dict[str, float], asked: bool) -> float:
    """0 unless the match is strong enough to show."""
    strength = _strength(match, weights, set(filter(match.has, weights)), asked)
    if asked or not strength:
        return strength
    return _strength(match, weights, _together(match, weights), asked)


def _strength(match: Match, weights: dict[str, float], held: set[str], asked: bool) -> float:
    """The thresholds here were tuned with benchmarks/retrieval.py."""
    coverage = coverage_of(held, weights)
    heading = set(match.title.split()) - cues.routine_stems()
    titled = len(heading.intersection(held))
    rare = sum(weights[word] >= RARE for word in heading.intersection(held))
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
