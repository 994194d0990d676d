"""The values worth looking for again once redaction has hidden them, since the model repeats them bare."""

import re
from collections.abc import Sequence

from engram_hooks.privacy import redaction, shapes
from engram_hooks.protocol.stop_words import STOP_WORDS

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


def values_in(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """Each once."""
    found, in_the_open = [], redaction.redact(text, patterns).lower()
    for removed in redaction.removed_from(text, patterns):
        if re.match(_TAG, removed):
            block = re.sub(_TAG, "\n", removed)
            found += [value for value in _of_a_private_block(block, patterns) if value.lower() not in in_the_open]
        else:
            found += _of_a_secret(removed)
    return [value for value in dict.fromkeys(found) if is_worth_chasing(value)][:_MOST]


def is_worth_chasing(value: str) -> bool:
    is_common = value.lower() in _COMMON or value.lower() in STOP_WORDS
    return _SHORTEST <= len(value) <= _LONGEST and not is_common and redaction.MARK not in value


def _of_a_secret(removed: str) -> list[str]:
    """A key block has lines, and a cookie header has settings. Each can be repeated by itself."""
    parts = [part.rpartition("=")[2] for part in re.split(r"[\s;]", removed.rstrip("="))]
    return [shapes.bare(removed), *(bare for part in parts if shapes.is_like_a_password(bare := shapes.bare(part)))]


def _of_a_private_block(text: str, patterns: Sequence[str]) -> list[str]:
    """Its lines, and its names, numbers and secrets. A plain word counts only in a block of few."""
    found = [value for removed in redaction.removed_from(text, patterns) for value in _of_a_secret(removed)]
    found += [line.strip().strip(_PUNCTUATION) for line in text.splitlines()]
    is_short = len(text.split()) <= _FEW_WORDS
    for sentence in re.split(r"[.!?]\s|\n", text):
        for place, word in enumerate(each.strip(_PUNCTUATION) for each in re.split(r"[\s:=]++", sentence.strip())):
            is_plain = word.isalpha() and (word.islower() or (place == 0 and word.istitle()))
            if is_short or not is_plain:
                found.append(word)
    return found
