"""What is read from the wording of a conversation: replies that name no work, rules and prohibitions, and plans.

No sentence becomes a rule by its wording: the model is only reminded to save it. A prohibition is only quoted with its
own session's work, in case the request that holds it is shortened or left out.
"""

import re
from collections.abc import Iterator

from engram_hooks.text.strings import fold, one_line, without_bold

_FILLERS = frozenset(
    """a ahead all and both carry continue do fine first from go good great hello hey hi it keep going last left let
    lgtm looks next no nope now of off ok okay on one option perfect pick please proceed resume right s second sounds
    sure thank thanks that the them third this try again up us we were where with work working implementation task y
    yeah yep yes you
    adelante ambas ambos bien bueno con continua continuar continuemos dale de donde el esa ese eso favor gracias
    hacelo hazlo hola la listo opcion perfecto por primera primero quedamos segui seguimos segunda segundo si sigamos
    sigue tercera tercero trabajo vale vamos""".split()  # noqa: SIM905
)
_ANNOUNCING = ("let me ", "let's ", "now ", "i'll ", "i need to ", "voy a ", "vamos a ", "ahora ", "dejame ")
_GREETINGS = frozenset(
    """afternoon are bye evening good hello hey hi how morning ok ping test thank thanks there we were where you
    adios buen buenas buenos como dia dias donde en estas gracias hola noches que quedamos tal tardes""".split()  # noqa: SIM905
)
_LONGEST_REPLY = 120
_CLOSING = 500  # characters at the end of an answer in which a question still awaits its reply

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

_LONGEST_TITLE = 100
_SHORTEST_TITLE = 12  # "Plan" and "Context" name nothing
_LINES_TRIED = 6
_SHOWN_WHOLE = 600  # characters
_LONGEST_OPENING, _LONGEST_POINT = 300, 100
_POINT = r"#{2,4} |\d{1,2}[.)] "


def _words(prompt: str) -> list[str]:
    return re.findall(r"\w+", fold(prompt))


def names_no_work(prompt: str) -> bool:
    if len(prompt) > _LONGEST_REPLY:
        return False
    if prompt.startswith("/") and " " not in prompt:
        return True
    return all(word in _FILLERS or len(word) == 1 for word in _words(prompt))


def is_a_greeting(prompt: str) -> bool:
    return len(prompt) <= _LONGEST_REPLY and _GREETINGS.issuperset(_words(prompt))


def announces_a_call(words: str) -> bool:
    """Whether the model's last words may have been followed by a call, had the transcript gone on."""
    last_sentence = re.split(r"[.!:]\s|\n", fold(words[-_CLOSING:]).strip(" .\n"))[-1].strip()
    return last_sentence.endswith(":") or (last_sentence.startswith(_ANNOUNCING) and "let me know" not in last_sentence)


def closing_question(answer: str) -> str:
    """The question with which an answer ends, perhaps before a list of options or a last short sentence."""
    closing = without_bold(answer[-_CLOSING:]) + " "
    end = max(closing.rfind("? "), closing.rfind("?\n"))
    if end < 0:
        return ""
    start = max(closing.rfind(mark, 0, end) for mark in ("\n", ". ", "! "))
    return closing[start + 1 : end + 1].strip()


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
    return not _NEGATIONS.isdisjoint(_words_on_a_line(spelled_out).split())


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


def _words_on_a_line(text: str) -> str:
    return " ".join(re.findall(r"\w+", fold(text)))


def plan_title(plan: str) -> str:
    lines = [line.strip("#* ").removeprefix("Plan: ") for line in plan.strip().split("\n", _LINES_TRIED)[:_LINES_TRIED]]
    if plan.lstrip().startswith("# ") and lines[0].lower() not in ("plan", "implementation plan"):
        return one_line(lines[0], _LONGEST_TITLE)
    return one_line(next((line for line in lines if len(line) >= _SHORTEST_TITLE), lines[0]), _LONGEST_TITLE)


def is_short_plan(plan: str) -> bool:
    return len(plan) <= _SHOWN_WHOLE


def plan_gist(plan: str) -> list[str]:
    """Its title, its first paragraph, and then its headings and numbered points. All the lines of a short plan."""
    if is_short_plan(plan):
        return [line.lstrip("# ") for line in plan.split("\n") if line.strip()]
    lines = [line for part in plan.split("```")[::2] for line in part.split("\n") if line.strip()]
    opening = next((line for line in lines[1:] if not re.match(rf"{_POINT}|[#|]", line)), "")
    points = [one_line(line.lstrip("# "), _LONGEST_POINT) for line in lines[1:] if re.match(_POINT, line)]
    return list(filter(None, [plan_title(plan), one_line(opening, _LONGEST_OPENING), "; ".join(points)]))
