"""Removing secrets and `<private>` blocks, and choosing the removed values that are worth looking for again."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from engram_hooks.privacy import shapes
from engram_hooks.privacy.secrets import RULES, SecretPattern
from engram_hooks.text.strings import printable
from engram_hooks.text.terms import STOP_WORDS

MARK = "[REDACTED]"
_LONGEST_OVERLAPPED = 300  # looking inside longer matches would be quadratic
_LONGEST_TYPE = 30
_WHOLE_MATCH = 0
_HINTS = {hint for rule in RULES for hint in rule.hints}
_PRIVATE_TAG = r"(?i)<\s{0,9}(?P<closing>/?)\s{0,9}(?P<name>private)(?P<attributes>\s[^<>]{0,200})?>"

Span = tuple[int, int]

_SHORTEST, _LONGEST = 6, 500
_MOST = 200  # from one text
_FEW_WORDS = 10
_TAG = r"(?i)<\s*+/?\s*+private[^<>]*+>"
_PUNCTUATION = "\"'`*,;:.!?¿¡()[]{}<>"
# Hiding these wherever they stand would spoil ordinary text, and protects nothing.
_COMMON = frozenset(
    """password passwd passphrase contraseña contrasena secret secreto postgres postgresql mariadb mongodb rabbitmq
    elastic docker ubuntu debian vagrant oracle grafana keycloak airflow minioadmin changeme changeit default example
    sample testing development production staging localhost administrator private public master developer database
    username usuario 123456 12345678 123456789 qwerty abc123 test123 admin123 password123""".split()  # noqa: SIM905
)


def redact(text: str, patterns: Sequence[str] = (), values: Collection[str] = ()) -> str:
    """Printable text without secrets, or any of these values. Call it before shortening: half a key matches no rule.

    Redacting the result changes nothing, since passes are made until one finds nothing.
    """
    return _redacted(text, patterns, values, removed=[])


def removed_from(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """What each mark of the redacted text stands for."""
    removed: list[str] = []
    _redacted(text, patterns, (), removed)
    return removed


def _redacted(text: str, patterns: Sequence[str], values: Collection[str], removed: list[str]) -> str:
    text = printable(text)  # first, since an escape code could split a secret in two
    while (cleaned := without(values, _one_pass(text, patterns, removed))) != text:
        text = printable(cleaned)
    return text


def without(values: Collection[str], text: str) -> str:
    """With a mark wherever one of them stands, in any case. The longest goes first, since it can hold another."""
    lowered = _lowered(text) if values else ""
    for value in sorted((_lowered(value) for value in values), key=len, reverse=True):
        if value in lowered:
            text = _replaced(text, (match.span() for match in re.finditer(re.escape(value), lowered)), removed=[])
            lowered = _lowered(text)
    return text


def _one_pass(text: str, patterns: Sequence[str], removed: list[str]) -> str:
    if "<" in text and "private" in text.lower():
        text = _replaced(text, _private_blocks(text), removed)
    for pattern in patterns:
        text = _replaced(text, (match.span() for match in re.finditer(pattern, text)), removed)
    lowered = _lowered(text)
    present = set(filter(lowered.__contains__, _HINTS))
    for rule in RULES:
        may_match = not present.isdisjoint(rule.hints) and rule.needs in text
        if may_match and (cleaned := _replaced(text, _found_by(rule, text, lowered), removed)) != text:
            text, lowered = cleaned, _lowered(cleaned)
    return text


def _lowered(text: str) -> str:
    """With every character in its place. The dotted capital I is the one that `lower` makes two of."""
    return text.replace("İ", "I").lower()


def _replaced(text: str, spans: Iterable[Span], removed: list[str]) -> str:
    """With a mark for each span. A span that touches a mark takes in the whole mark, so that marks never nest."""
    pieces, kept = [], 0
    for start, end in spans:
        if start < end and start >= kept:
            pieces += [text[kept : max(kept, _mark_around(text, start)[0])], MARK]
            kept = _mark_around(text, end)[1]
            removed.append(text[start:end])
    return "".join(pieces) + text[kept:]


def _mark_around(text: str, place: int) -> Span:
    """The mark that `place` lies within, or else just the place."""
    start = text.find(MARK, max(0, place - len(MARK) + 1), place + len(MARK) - 1)
    if start < 0:
        return place, place
    return start, start + len(MARK)


def _found_by(rule: SecretPattern, text: str, lowered: str) -> list[Span]:
    if rule.worth_trying and not rule.at_hint and not rule.worth_trying(text, 0):
        return []
    matches = _at_hints(rule, text, lowered) if rule.at_hint else re.finditer(rule.pattern, text)
    found = (match for match in matches if rule.applies is None or rule.applies(match))
    return [match.span(match.re.groupindex.get("secret", _WHOLE_MATCH)) for match in found]


def _at_hints(rule: SecretPattern, text: str, lowered: str) -> Iterator[re.Match[str]]:
    """Overlapping matches, since a harmless value can hold a real assignment: token=$T&password=hunter2."""
    places = set()
    for hint in rule.hints:
        place = -1
        while (place := lowered.find(hint, place + 1)) >= 0:
            places.add(place)
    passed = 0
    for place in sorted(places):
        if place < passed or (rule.worth_trying and not rule.worth_trying(text, place)):
            continue
        if match := re.compile(rule.pattern).match(text, place):
            yield match
            if match.end() - place > _LONGEST_OVERLAPPED:
                passed = match.end()


def _private_blocks(text: str) -> list[Span]:
    """In order, outer ones first. A block that is left open hides all that follows, if it was plainly meant as one."""
    blocks: list[Span] = []
    unclosed: dict[str, list[re.Match[str]]] = {}  # by spelling, so that code inside a block does not end it
    for tag in re.finditer(_PRIVATE_TAG, text):
        if _is_mentioned(tag) or (tag["attributes"] or "").endswith("/"):
            continue
        if not tag["closing"]:
            unclosed.setdefault(tag["name"], []).append(tag)
        elif openings := unclosed.get(tag["name"]) or next(filter(None, unclosed.values()), None):
            opening = openings.pop()
            if not _is_component(opening):
                blocks.append((opening.start(), tag.end()))
    blocks += [(tag.start(), len(text)) for tags in unclosed.values() for tag in tags if _is_plainly_meant(tag)]
    return sorted(blocks)


def _is_mentioned(tag: re.Match[str]) -> bool:
    """As in "wrap it in `<private>` tags"."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 2]
    return before in ("`", '"', "'") and after[:1] == before and not after[1:].isalnum()


def _is_component(tag: re.Match[str]) -> bool:
    """As in <Private path="/admin">."""
    return tag["name"] == "Private" and "=" in (tag["attributes"] or "")


def _is_plainly_meant(tag: re.Match[str]) -> bool:
    """Unlike the type in PKey<Private>, or the placeholder <private ip>."""
    attributes = (tag["attributes"] or "").strip()
    before = tag.string[max(0, tag.start() - _LONGEST_TYPE) : tag.start()].rpartition(" ")[2]
    is_a_type = tag["name"] == "Private" or (before.isalnum() and before[0].isupper())
    return not is_a_type and (not attributes or "=" in attributes)


def values_in(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """Each once."""
    found, in_the_open = [], redact(text, patterns).lower()
    for removed in removed_from(text, patterns):
        if re.match(_TAG, removed):
            block = re.sub(_TAG, "\n", removed)
            found += [value for value in _of_a_private_block(block, patterns) if value.lower() not in in_the_open]
        else:
            found += _of_a_secret(removed)
    return [value for value in dict.fromkeys(found) if is_worth_chasing(value)][:_MOST]


def is_worth_chasing(value: str) -> bool:
    is_common = value.lower() in _COMMON or value.lower() in STOP_WORDS
    return _SHORTEST <= len(value) <= _LONGEST and not is_common and MARK not in value


def _of_a_secret(removed: str) -> list[str]:
    """A key block has lines, and a cookie header has settings. Each can be repeated by itself."""
    parts = [part.rpartition("=")[2] for part in re.split(r"[\s;]", removed.rstrip("="))]
    return [shapes.bare(removed), *(bare for part in parts if shapes.is_like_a_password(bare := shapes.bare(part)))]


def _of_a_private_block(text: str, patterns: Sequence[str]) -> list[str]:
    """Its lines, and its names, numbers and secrets. A plain word counts only in a block of few."""
    found = [value for removed in removed_from(text, patterns) for value in _of_a_secret(removed)]
    found += [line.strip().strip(_PUNCTUATION) for line in text.splitlines()]
    is_short = len(text.split()) <= _FEW_WORDS
    for sentence in re.split(r"[.!?]\s|\n", text):
        for place, word in enumerate(each.strip(_PUNCTUATION) for each in re.split(r"[\s:=]++", sentence.strip())):
            is_plain = word.isalpha() and (word.islower() or (place == 0 and word.istitle()))
            if is_short or not is_plain:
                found.append(word)
    return found
