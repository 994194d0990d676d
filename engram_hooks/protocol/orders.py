"""Finding the person's orders in a prompt: a rule that they set on purpose, and the prohibitions of a task.

A rule reaches every later session, so only one wording sets one, and the rest is left to the model. A prohibition
opens in the imperative, outside any quotation, and is no question. "It never loads" and "nunca funcionó" are reports.
Only a verb from a list counts, since a report that drops its subject looks just like an order.
"""

import re
from collections.abc import Iterator

from engram_hooks.protocol.text import fold, letters_only

_RULE_OPENINGS = ("from now on", "de ahora en adelante", "a partir de ahora")
_ENDS = ("until", "till", "hasta", "today", "hoy", "for now", "por ahora", "this session", "esta sesion")
_LONGEST_WITH_A_RULE = 400  # characters of a prompt
# Most prompts have none of these words, and so compile no pattern.
_PROHIBITING_WORDS = ("never", "don", "dont", "do not", "avoid", "no", "nunca", "jamas")

_VERBS = """
access add amend answer apply ask assume avoid build bump bypass call cat change check clean comment commit confirm
connect copy create delete deploy disable document drop echo edit email enable end execute explain expose fix follow
force forget format generate get give guess hardcode hard ignore import include install introduce keep kill leave let
lint log make mention merge migrate mock modify move name open overwrite paste pin ping post prefer prefix print
publish pull push put read rebase refactor release rely remove rename reply reset respond restart return reuse revert
review rewrite run save send set share show sign skip speak squash start stop store suggest switch tag talk tell test
throw touch treat truncate trust update upgrade upload use validate verify wait work wrap write do be"""
_SPANISH_STEMS = """us toqu borr elimin modifiqu cambi edit ejecut instal agregu cre dej mand envi guard commite pushe
merge despliegu publiqu utilic fuerc mezcl pregunt renombr actualic mencion llam import reinici deploy olvid trabaj
ignor"""
_SPANISH_DONT = rf"(?:{'|'.join(_SPANISH_STEMS.split())})es|(?:hag|sub|pong|escrib|corr|anad|incluy|muev|le|abr|asum)as"
_SPANISH_DO = (
    r"(?:us|utiliz|ejecut|pregunt|agreg|avis|revis|valid|document|formate|contest|habl|cre)a(?:me|r)?"
    r"|(?:corr|escrib|anad|inclu[iy]|manten)[ei]?(?:me|r)?|respond(?:er|eme)|pedime|pideme|haz|hacer|pon|poner"
)
_INFINITIVE = r"\w{2,}(?:ar|er|ir)"
_LEAD_IN = (
    r"(?:(?:please|also|and|but|ok|okay|oh|so|remember|important|note|btw|just|rule|one more thing|you|must|should|to"
    r"|make sure|i want|i d like|i need|por favor|y|pero|tambien|ademas|recorda|recuerda|acordate de|quiero que"
    r"|importante|ojo|bueno)(?: |$))*"
)
_NOT_AN_ORDER = (
    r"(?:run into|get (?!my|approval|permission|confirmation)|work(?:$| for| on my)|be(?:en)? (?:seen|able))"
)
_REPORTING = r"\b(?:says|said|reads|told|wrote|writes|prints|dice|dijo|decia)\b"
_SECRET = r"\b(?:password|passphrase|contrasena|clave|token|secret|key)(?: is| es)? [^\s\d]{0,99}\d"
_QUOTATION = r""""[^"]{0,500}+"|“[^”]{0,500}+”|«[^»]{0,500}+»|`[^`]{0,500}+`|(?<!\w)'[^']{0,500}+'(?!\w)"""
_SENTENCE_END = r"(?<!\b(?:e\.g|i\.e))(?<!\b(?:vs|ej))(?<!\bp)[.!?]+(?=\s|$)|$"
_LONGEST_ORDER = 300
_LONGEST_PROMPT = 4000  # a longer one is likely a document, so only its first and last lines are read


def prohibitions(prompt: str) -> list[str]:
    """Sentences such as "don't touch the ledger", whether or not they are meant to outlast the task."""
    return [sentence for sentence in _sentences(prompt, _PROHIBITING_WORDS) if any(map(_prohibits, _clauses(sentence)))]


def rules(prompt: str) -> list[str]:
    """The sentences of a short one-line prompt that open with "From now on", ask nothing and name no end."""
    if len(prompt) > _LONGEST_WITH_A_RULE or len(prompt.strip().splitlines()) != 1:
        return []
    sentences = list(_sentences(prompt, _RULE_OPENINGS))
    if any(_plain(sentence).startswith(("until ", "hasta ")) for sentence in sentences):  # "... tabs. Until Friday."
        return []
    return list(filter(_is_a_rule, sentences))


def _is_a_rule(sentence: str) -> bool:
    opens_as_one = sentence[0].isalpha() and _plain(sentence).startswith(tuple(f"{each} " for each in _RULE_OPENINGS))
    return opens_as_one and "?" not in sentence and not any(f" {end} " in f"{_plain(sentence)} " for end in _ENDS)


def _plain(text: str) -> str:
    """Folded words with one space between them, and `dont` however it was spelled."""
    return re.sub(r"\bdo(?: not|n t)\b", "dont", " ".join(re.findall(r"\w+", fold(text))))


def _sentences(prompt: str, hints: tuple[str, ...]) -> Iterator[str]:
    """The person's own statements: no code, no quoted lines, no questions and nothing that may hold a secret."""
    words = f" {' '.join(letters_only(prompt))} "
    if not any(f" {hint} " in words for hint in hints):
        return
    lines = "\n".join(prompt.split("```")[::2]).split("\n")
    if len(prompt) > _LONGEST_PROMPT:
        lines = [line[:_LONGEST_PROMPT] for line in dict.fromkeys([lines[0], lines[-1]])]
    heading = ""  # the last line that ended in a colon
    for line in lines:
        if line.startswith(("    ", "\t")) or line.lstrip().startswith((">", "#", "//", "|")):
            continue
        if not heading or _heads_orders(heading):
            yield from _sentences_of_line(line)
        if line.rstrip().endswith(":"):
            heading = line.strip()


def _heads_orders(heading: str) -> bool:
    """Otherwise what follows the heading is taken for something quoted."""
    plain = _plain(heading)
    is_own = plain in _RULE_OPENINGS or re.search(
        r"\b(?:rules|things|remember|reglas|cosas)(?: for .*| del? .*)?$", plain
    )
    return bool(is_own) and not re.search(_REPORTING, plain)


def _sentences_of_line(line: str) -> Iterator[str]:
    start = 0
    for end in re.finditer(_SENTENCE_END, _without_quotations(line)):
        sentence = line[start : end.end()].strip().lstrip("-*•0123456789.) ")
        start = end.end()
        is_question = "?" in end[0] and not fold(sentence).rstrip("?").endswith((", ok", ", okay", ", vale", ", si"))
        if sentence and not is_question and len(sentence) <= _LONGEST_ORDER and not re.search(_SECRET, fold(sentence)):
            yield sentence


def _without_quotations(text: str) -> str:
    """Of the same length, so that places in it are places in `text`."""
    return re.sub(_QUOTATION, lambda match: "_" * len(match[0]), text)


def _without_lead_in(text: str) -> str:
    return re.sub(f"^{_LEAD_IN}", "", _plain(text))


def _clauses(sentence: str) -> list[str]:
    """The clauses that can be orders, each from its first word that matters.

    In "jobs get queued but never start" the subject carries over, so a later clause counts only if the
    sentence opened as an order, or the clause has a lead-in of its own, such as "please".
    """
    own = re.split(_REPORTING, fold(_without_quotations(sentence)), maxsplit=1)[0]
    label, _, rest = own.partition(": ")
    if rest:  # "Remember: never ..." leads in, but in "Change the tooltip to: Never ..." the colon quotes
        leads_in = not _without_lead_in(label) or _plain(rest).startswith("dont ")
        own = rest if leads_in else label
    pieces = [piece for piece in re.split(r"[,;:(]| [-—–] | (?=(?:and|but|y|pero) )", own) if _without_lead_in(piece)]
    clauses = [_without_lead_in(piece) for piece in pieces]
    if clauses and _is_imperative(clauses[0]):
        return clauses
    polite = [_without_lead_in(piece) for piece in pieces[1:] if re.search(r"\b(?:please|por favor|remember)\b", piece)]
    return clauses[:1] + polite


def _is_imperative(clause: str) -> bool:
    verb = clause.partition(" ")[0]
    return verb in _VERBS.split() or bool(re.fullmatch(_SPANISH_DO, verb)) or _prohibits(clause)


def _opens_with_a_verb(words: str) -> bool:
    words = words.removeprefix("ever ")
    return words.partition(" ")[0] in _VERBS.split() and not re.match(_NOT_AN_ORDER, words)


def _opens_in_spanish(words: str, verbs: str) -> bool:
    return bool(re.match(rf"(?:(?:me|l[oae]s?|nos|mas) )*(?:{verbs})\b", words))


def _prohibits(clause: str) -> bool:
    first, _, rest = clause.partition(" ")
    if first in ("never", "dont"):
        return _opens_with_a_verb(rest) and (first == "never" or not rest.startswith("forget"))
    if first in ("nunca", "jamas"):
        return _opens_in_spanish(rest, f"{_SPANISH_DONT}|{_INFINITIVE}")
    return (first == "avoid" and bool(rest)) or (first == "no" and _opens_in_spanish(rest, _SPANISH_DONT))
