"""Removing secrets and `<private>` blocks."""

import re
from collections.abc import Iterator, Sequence

from engram_hooks.privacy.secrets import RULES, Rule
from engram_hooks.protocol.text import printable

MARK = "[REDACTED]"
_LONGEST_OVERLAPPED = 300  # looking inside longer matches would be quadratic
_WHOLE_MATCH = 0
_HINTS = {hint for rule in RULES for hint in rule.hints}


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Printable text without secrets. Call it before shortening: half a key matches no rule."""
    # Escape codes go first, since one could split a secret in two.
    text = _without_private(printable(text))
    for pattern in patterns:
        text = re.sub(pattern, MARK, text)
    lowered = _lowered(text)
    if present := set(filter(lowered.__contains__, _HINTS)):
        for rule in RULES:
            may_match = not present.isdisjoint(rule.hints) and rule.needs in text
            if may_match and (cleaned := _apply(rule, text, lowered)) != text:
                text, lowered = cleaned, _lowered(cleaned)
    return text


def _lowered(text: str) -> str:
    """With every character in its place. The dotted capital I is the one that `lower` makes two of."""
    return text.replace("İ", "I").lower()


def _apply(rule: Rule, text: str, lowered: str) -> str:
    pieces, kept = [], 0
    for match in _at_hints(rule, text, lowered) if rule.at_hint else re.finditer(rule.pattern, text):
        if match.start() >= kept and (rule.applies is None or rule.applies(match)):
            start, end = match.span(match.re.groupindex.get("secret", _WHOLE_MATCH))
            pieces += [text[kept:start], MARK]
            kept = end
    return "".join(pieces) + text[kept:]


def _at_hints(rule: Rule, text: str, lowered: str) -> Iterator[re.Match[str]]:
    """Overlapping matches, since a harmless value can hold a real assignment: token=$T&password=hunter2."""
    places = []
    for hint in rule.hints:
        place = -1
        while (place := lowered.find(hint, place + 1)) >= 0:
            places.append(place)
    pattern, passed = re.compile(rule.pattern), 0
    for place in sorted(places):
        if place >= passed and (match := pattern.match(text, place)):
            yield match
            if match.end() - place > _LONGEST_OVERLAPPED:
                passed = match.end()


def _without_private(text: str) -> str:
    if "<" not in text:
        return text
    pieces, depth, kept = [], 0, 0
    for tag in re.finditer(r"(?i)<\s{0,9}(/?)\s{0,9}private(?:\s[^<>]{0,200})?>", text):
        if not tag[1]:
            if not depth:
                pieces += [text[kept : tag.start()], MARK]
            depth += 1
        elif depth:
            depth -= 1
            kept = tag.end()
    if not depth:  # a block that is left open hides all that follows
        pieces.append(text[kept:])
    return "".join(pieces)
