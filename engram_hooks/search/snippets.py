"""The part of a text that best shows why it matched."""

from engram_hooks.protocol.terms import Terms
from engram_hooks.protocol.text import fold, shorten

_WIDTH, _LEAD = 200, 30
_TERMS = 12
_PLACES = 8  # tried for each term


def around(text: str, asked: Terms) -> str:
    text = " · ".join(filter(None, (" ".join(line.lstrip("->").split()) for line in text.split("\n"))))
    if len(text) <= _WIDTH:
        return text
    folded = fold(text)
    places = _places(folded, asked.stems) or _places(folded, [prefix[:-1] for prefix in asked.prefixes])
    best = max(
        places, key=lambda at: len({t for other, t in places.items() if 0 <= other - at < _WIDTH - _LEAD}), default=0
    )
    # Folding can change the length a little, so the place is scaled back.
    start = best * len(text) // max(1, len(folded)) - _LEAD
    if start <= 0:
        return shorten(text, _WIDTH)
    if (space := text.find(" ", start, start + _LEAD)) >= 0:
        start = space + 1
    return "…" + shorten(text[start:], _WIDTH)


def _places(folded: str, terms: list[str]) -> dict[int, str]:
    """Where the terms occur, in order. A short one counts only at the start of a word."""
    found = {}
    for term in list(dict.fromkeys(terms))[:_TERMS]:
        needle = f" {term}" if len(term) < 4 and term.isascii() else term
        at = -1
        for _ in range(_PLACES):
            if (at := folded.find(needle, at + 1)) < 0:
                break
            found[at] = term
    return dict(sorted(found.items()))
