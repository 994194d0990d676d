"""Finding the person's orders in a prompt: prohibitions, and instructions that are meant to stand.

Precision comes first. An order is a whole sentence or clause that opens in the imperative, outside
any quotation, and is no question. "It never loads" and "nunca funcionó" are reports, not orders.
"""

import re
from collections.abc import Iterator

from engram_hooks.protocol.text import fold

_LONGEST_ORDER = 300
_LONGEST_PROMPT = 4000  # a longer one is likely a document, so only its ends are read
_ENDS = 1000
_HINTS = ("never", "always", "don", "do not", "no ", "nunca", "jamas", "siempre", "avoid", "evit", "without", "stop ")
_STANDING_PHRASES = (
    "from now on", "from here on", "going forward", "in future sessions", "de ahora en adelante", "de ahora en mas",
    "a partir de ahora", "de aqui en adelante", "de aca en adelante", "en lo sucesivo",
)  # fmt: skip
_LEAD_INS = frozenset(
    """please also and but ok okay oh so remember important note btw just you must should to
    por favor y pero tambien ademas recorda recuerda importante ojo bueno""".split()  # noqa: SIM905
)
_FOR_NOW = ("for now", "this time", "today", "yet", "this session", "this task", "por ahora", "esta vez", "hoy")
# After "never", "always" or "don't", these make an idiom or a report.
_NOT_ORDERS = frozenset(
    """mind worry know think understand care see get like want remember bother forget panic have has had been was were
    is seen heard done thought knew said saw got gotten ran made took came went gave told felt found the a an this
    that it i we my in on at so very good nice happy true false null before again once more really even ending
    fail work""".split()  # noqa: SIM905
)
# A Spanish report and order look alike, so the verbs of orders are listed: subjunctives, imperatives and infinitives.
_SPANISH_DONT = (
    r"(?:us|toqu|borr|elimin|modifiqu|cambi|edit|ejecut|instal|agregu|cre|dej|mand|envi|guard|commite|pushe|merge|"
    r"despliegu|publiqu|utilic|fuerc|mezcl|pregunt|renombr|actualic|mencion|llam|import)es"
    r"|(?:hag|sub|pong|escrib|corr|anad|incluy|muev|reescrib|sobrescrib|abr|asum|romp|expong|dig)as"
)
_SPANISH_DO = (
    r"(?:us|utiliz|ejecut|pregunt|agreg|avis|revis|valid|document|formate|contest|habl)a(?:me|r)?"
    r"|(?:corr|escrib|respond|anad|inclu[iy]|hac|ped|pid|pon|manten)[ei]?(?:me|r)?|haz"
)
_INFINITIVE = r"\w{2,}(?:ar|er|ir)"
_PRONOUNS = ("me", "lo", "la", "los", "las", "le", "les", "nos")
_BREAKS = r"[,;:(]| [-—–] "
_REPORTING = r"\b(?:says?|said|reads?|told|wrote|writes|prints?|quote|dice|dijo|decia)\b"


def prohibitions(prompt: str) -> list[str]:
    """Sentences such as "don't touch the ledger", whether or not they are meant to outlast the task."""
    return [sentence for sentence in _sentences(prompt) if any(map(_prohibits, _clauses(sentence)))]


def standing(prompt: str) -> list[str]:
    """Sentences such as "never push without asking" and "from now on, commit in Spanish"."""
    return [sentence for sentence in _sentences(prompt) if _stands(sentence)]


def is_negative(order: str) -> bool:
    return bool(re.search(r"\b(?:never|no|not|don.?t|avoid|stop|nunca|jamas|evit\w+)\b", fold(order)))


def _sentences(prompt: str) -> Iterator[str]:
    """The person's own statements: no code, no quoted lines and no questions."""
    folded = fold(prompt)
    if not any(hint in folded for hint in (*_HINTS, *_STANDING_PHRASES)):
        return
    prose = "\n".join(prompt.split("```")[::2])
    lines = prose.split("\n")
    if len(prose) > _LONGEST_PROMPT:
        lines = prose[:_ENDS].split("\n")[:1] + prose[-_ENDS:].split("\n")[1:][-1:]
    is_quotation = False
    for line in lines:
        if not (is_quotation or line.startswith(("    ", "\t")) or line.lstrip().startswith((">", "#", "//", "|"))):
            yield from _sentences_of_line(line)
        if line.rstrip().endswith(":"):
            is_quotation = bool(re.search(_REPORTING, fold(line)))


def _sentences_of_line(line: str) -> Iterator[str]:
    start = 0
    for end in re.finditer(r"[.!?]+(?=\s|$)|$", _without_quotations(line)):
        sentence = line[start : end.end()].strip().lstrip("-*•0123456789.) ")
        start = end.end()
        if sentence and "?" not in end[0] and len(sentence) <= _LONGEST_ORDER:
            yield sentence


def _without_quotations(text: str) -> str:
    """Of the same length, so that places in it are places in `text`."""
    quotation = r""""[^"]{0,500}+"|“[^”]{0,500}+”|«[^»]{0,500}+»|`[^`]{0,500}+`|(?<!\w)'[^']{0,500}+'(?!\w)"""
    return re.sub(quotation, lambda match: "_" * len(match[0]), text)


def _clauses(sentence: str) -> list[list[str]]:
    """The words of each clause, from its first word that matters. What follows "it says" is not the person's."""
    own = re.split(_REPORTING, fold(_without_quotations(sentence)), maxsplit=1)[0]
    clauses = []
    # In "they hang and never return", the subject carries over, so that is one clause.
    has_subject = re.match(r"(?:i|we|it|they|the|these|those|my|our|some|el|la|los|las)\b", own)
    for clause in re.split(_BREAKS if has_subject else f"{_BREAKS}| (?:and|but|y|pero) ", own):
        words = re.findall(r"\w+", re.sub(r"\bdo(?: not|n.?t)\b", "dont", clause))
        while words and words[0] in _LEAD_INS:
            del words[0]
        if words:
            clauses.append(words)
    return clauses


def _prohibits(words: list[str]) -> bool:
    if words[0] in ("never", "dont", "avoid"):
        return _is_english_order(words[1:]) or (words[0] == "avoid" and len(words) > 1)
    if words[0] in ("nunca", "jamas"):
        return _is_spanish_order(words[1:], f"{_SPANISH_DONT}|{_INFINITIVE}")
    return words[0] == "no" and _is_spanish_order(words[1:], _SPANISH_DONT)


def _is_english_order(words: list[str]) -> bool:
    """Whether these words, which follow "never" or "always", open with a bare verb."""
    words = [word for word in words if word != "ever"]
    if not words or words[0] in _NOT_ORDERS:
        return False
    verb = words[0]
    is_inflected = verb.endswith(("ed", "ing", "s")) and not verb.endswith(("ss", "eed", "bed", "ring", "ping"))
    return not is_inflected


def _is_spanish_order(words: list[str], verbs: str) -> bool:
    verb = next((word for word in words if word not in (*_PRONOUNS, "mas")), "")
    return bool(re.fullmatch(verbs, verb))


def _stands(sentence: str) -> bool:
    clauses = _clauses(sentence)
    plain = " ".join(word for words in clauses for word in words)
    if any(f" {phrase} " in f" {plain} " for phrase in _FOR_NOW):
        return False
    for phrase in _STANDING_PHRASES:
        if phrase in plain:
            return _orders_with(phrase, plain)
    return any(map(_is_rule, clauses))


def _orders_with(phrase: str, plain: str) -> bool:
    """An order is "from now on use tabs", and not "from now on it crashes" or the bare phrase."""
    rest = plain.replace(phrase, " ").split()
    if len(rest) < 2 or (phrase == "going forward" and not plain.startswith(phrase) and not plain.endswith(phrase)):
        return False
    return rest[0] not in ("it", "this", "that", "there", "they", "he", "she")


def _is_rule(words: list[str]) -> bool:
    if words[0] == "always" or words[:2] == ["dont", "ever"]:
        return _is_english_order(words[1:])
    if words[0] == "siempre":
        return _is_spanish_order(words[1:], _SPANISH_DO)
    return words[0] in ("never", "nunca", "jamas") and _prohibits(words)
