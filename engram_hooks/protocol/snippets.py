"""The part of a text that best shows why it matched."""

from engram_hooks.protocol import terms
from engram_hooks.protocol.text import one_line

_WINDOW, _WIDTH = 24, 200


def around(text: str, query: str) -> str:
    asked = terms.analyse(query)
    whole, partial = {*asked.stems, *asked.joined}, set(asked.prefixes)
    words = [word for word in text.split() if word not in (">", "-")]
    found: dict[str, set[str]] = {}
    for word in set(words):
        has = terms.analyse(word)
        found[word] = whole.intersection(has.stems + has.joined) | partial.intersection(has.prefixes)
    hits = [place for place, word in enumerate(words) if found[word]][:200]
    best = max(
        hits, key=lambda place: len(set().union(*map(found.__getitem__, words[place : place + _WINDOW - 4]))), default=0
    )
    start = max(0, best - 4)
    while start < best and len(" ".join(words[start:best])) > _WIDTH // 3:
        start += 1
    passage = " ".join(words[start : start + _WIDTH])
    # Chinese and Japanese have no spaces to find the place by.
    inside = (
        min((at for term in found.get(words[best], ()) if (at := passage.find(term)) >= 0), default=0) if words else 0
    )
    skipped = inside - 40 if inside > _WIDTH // 2 else 0
    return ("…" if start or skipped else "") + one_line(passage[skipped:], _WIDTH)
