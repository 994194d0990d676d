"""Sentences of a prompt that get attention: one that may set a rule, and a task's prohibitions.

No sentence becomes a rule by its wording: the model is only reminded to save it. A prohibition is only quoted with its
own session's work, in case the request that holds it is shortened or left out.
"""

import re
from collections.abc import Iterator

from engram_hooks.protocol.text import fold

_RULE_OPENINGS = ("from now on", "de ahora en adelante", "a partir de ahora")
_NEGATIONS = frozenset(("no", "not", "dont", "never", "without", "avoid", "stop", "nunca", "sin", "ni", "evita"))
_CLAUSE_START = r"(?:^|[,;:] |\(| [-—–] )(?:(?:ok|also|and|but|please|just|you must|y|pero|por favor) )*"
_AFTER_A_CONJUNCTION = r"\b(?:and|but|y|pero) (?!never|avoid)"  # "jobs get queued but never start" is a report
_NO_ORDER = r"worry|mind|forget|know|think|understand|see|have|get|care|\w+[^e]ed\b|\w+[^s]s\b"
# Only these Spanish verbs count, since "no changes" looks just like "no toques".
_SPANISH_VERBS = (
    "(?:us|toqu|borr|elimin|modifiqu|cambi|edit|ejecut|instal|agregu|cre|dej|mand|envi|guard|commite|pushe|despliegu"
    "|publiqu|utilic|renombr|actualic)es|(?:hag|sub|pong|escrib|corr|anad|incluy|muev|abr|asum)as"
)
_PROHIBITION = (
    rf"(?:{_CLAUSE_START}|{_AFTER_A_CONJUNCTION})"
    rf"(?:(?:don.?t|do not|never) (?!{_NO_ORDER})\w|avoid \w|(?:i don.?t want|no quiero) \w"
    rf"|(?:no|nunca) (?:me |l[oae]s? )?(?:{_SPANISH_VERBS})\b)"
)
_SECRET = r"\b(?:password|passphrase|contrasena|clave|token|secret|key)(?: is| es)? [^\s\d]{0,99}\d"
_QUOTATION = r""""[^"]{0,500}+"|“[^”]{0,500}+”|«[^»]{0,500}+»|`[^`]{0,500}+`|(?<!\w)'[^']{0,500}+'(?!\w)"""
_SENTENCE_END = r"(?<!\b(?:e\.g|i\.e))(?<!\b(?:vs|ej))(?<!\bp)[.!?]+(?=\s|$)|$"
_LONGEST_SENTENCE = 300
_LONGEST_PROMPT = 4000  # a longer prompt is likely a document


def may_set_a_rule(prompt: str) -> bool:
    folded = fold(prompt[:_LONGEST_PROMPT])
    return any(opening in folded for opening in _RULE_OPENINGS)


def is_only_a_rule(prompt: str) -> bool:
    """One sentence, which opens as a rule does."""
    return fold(prompt[:_LONGEST_SENTENCE]).startswith(_RULE_OPENINGS) and not re.search(r"[.!?] \w|\n\w", prompt)


def prohibitions(prompt: str) -> list[str]:
    """The sentences with a clause such as "but don't touch the ledger". "It never loads" is none."""
    if len(prompt) > _LONGEST_PROMPT or not _has_a_negation(prompt):
        return []
    return [each for each in _statements(prompt) if re.search(_PROHIBITION, fold(_without_quotations(each)))]


def _has_a_negation(text: str) -> bool:
    spelled_out = text.lower().replace("n't", " not").replace("n’t", " not")
    return not _NEGATIONS.isdisjoint(_words(spelled_out).split())


def _statements(prompt: str) -> Iterator[str]:
    """The person's own: no code, no quoted line, no question and nothing that may hold a secret."""
    for line in "\n".join(prompt.split("```")[::2]).split("\n"):
        if line.startswith(("    ", "\t")) or line.lstrip().startswith((">", "#", "//", "|")):
            continue
        start = 0
        for end in re.finditer(_SENTENCE_END, _without_quotations(line)):
            sentence = line[start : end.end()].strip().lstrip("-*•0123456789.) ")
            start = end.end()
            is_statement = 0 < len(sentence) <= _LONGEST_SENTENCE and "?" not in sentence
            if is_statement and not re.search(_SECRET, fold(sentence)):
                yield sentence


def _without_quotations(text: str) -> str:
    """Of the same length, so that places in it are places in `text`."""
    return re.sub(_QUOTATION, lambda match: "_" * len(match[0]), text)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", fold(text)))
