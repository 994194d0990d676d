"""What a text signals to search, in English and Spanish: a wish to recall, a pasted log, routine, or no answer."""

import re
from functools import cache

from engram_hooks.text import terms
from engram_hooks.text.strings import fold, letters_only, unaccented

_RECALL_HINTS = ("remember", "recall", "remind", " we", "record", "recuerd", "acord", "acuerd", "mos")
_REMEMBER = (
    r"(?:remember|recall|remind me)(?! to\b|[- ]me\b)|record(?:a|as|ar|ame)"
    r"|recuerd(?:a|as|ame)|te ac(?:ordas|uerdas)|acordate"
)
# A question on what "we" did, whatever the verb.
_PAST = (
    r"(?:(?:what|how|why|where|when) )?(?:did|didn.t|have|haven.t|had|were) we(?: already| ever)?(?: \w+)?"
    r"|(?:que|como|donde|cuando|cual|ya)(?: \w{1,12})?? "
    r"(?:(?:habiamos|hemos) \w+|(?!proximos|ultimos|minimos|maximos|vamos)\w{2,20}[ai]mos)(?: sobre)?"
)
_LOG_OPENINGS = ("ERROR", "WARN", "INFO", "DEBUG", "FATAL", "FAIL", "PASS", "npm ERR", "at ", "E ", "$ ", "{", "\t")
_TRACEBACK = "Traceback (most recent"
_LINES_JUDGED, _LAST_LINES = 60, 5
_SHRUG = (
    r"\bi (?:(?:do not|don t|dont) (?:know|recall|remember|have (?:any|that|a record))|have no (?:idea|record|memory)"
    r"|a?m not sure|(?:could not|couldn t|can t|cannot) (?:find|tell|say))\b"
    r"|^(?:sorry |lo siento )?(?:no idea|not sure|no record|no (?:lo )?se$|no lo se|no se (?:que|cual|si|donde|como)"
    r"|no (?:recuerdo|tengo|encuentro|encontre))\b"
)
_LONGEST_SHRUG = 400
# Words of everyday instructions, which say nothing of the subject.
_ROUTINE = """
add address again ahead all also any back before bump change check code comment commit continue could earlier error
everything fail far file fix get go good help here issue just last leave left let like look make need new next now off
ok okay one out please problem proceed project pull push request review run see session should show some still sure
test thank thing think time today try up update use version want way week work write yes yesterday
monday tuesday wednesday thursday friday lunes martes miercoles jueves viernes
agrega agregar ahora antes archivo arregla ayer bien cambia cambio corre continua dale ejecuta error favor gracias
hace hacer haz hoy necesito otra pasada podes problema proyecto prueba puedes quiero segui semana sesion sigue tema todo
usar vez
"""


def recall_subject(prompt: str) -> str | None:
    """The prompt without its cue to recall, or None when it has no cue."""
    folded = fold(prompt)
    if not any(hint in folded for hint in _RECALL_HINTS):
        return None
    # camelCase in the subject needs its capitals, so the text is not folded.
    subject, past = re.subn(rf"(?i)\b(?:{_PAST})\b", " ", unaccented(prompt))
    subject, remember = re.subn(rf"(?i)\b(?:{_REMEMBER})\b", " ", subject)
    # "Remember, do not push" is an order.
    is_order = "?" not in prompt and set(terms.analyse(subject).stems) <= routine_stems()
    if (past and ("?" in prompt or subject.lstrip("¿").startswith(" "))) or (remember and not is_order):
        return subject
    return None


def own_lines(prompt: str) -> list[str]:
    """Without those of a pasted log, trace or listing, as far as they can be told."""
    lines = [line for line in prompt.split("\n") if line.strip()]
    lines = lines[:_LINES_JUDGED] + lines[_LINES_JUDGED:][-_LAST_LINES:]
    mechanical = list(map(_is_mechanical, lines))
    if not any(mechanical) or (sum(mechanical) * 2 < len(lines) and _TRACEBACK not in prompt):
        return lines
    first, last = mechanical.index(True), len(lines) - mechanical[::-1].index(True)
    return lines[:first] + lines[last + (_TRACEBACK in prompt) :]  # a traceback ends on its error


def _is_mechanical(line: str) -> bool:
    opening = line.lstrip("[")
    return (
        line[:2].isspace() or line[:4].lstrip("[").isdigit() or opening.startswith((*_LOG_OPENINGS, _TRACEBACK, "```"))
    )


def knows_nothing(answer: str) -> bool:
    """True of "I don't know" and "No tengo registro de eso", in a short answer."""
    return len(answer) < _LONGEST_SHRUG and bool(re.search(_SHRUG, " ".join(letters_only(answer))))


@cache
def routine_stems() -> frozenset[str]:
    return frozenset(terms.stems_of(_ROUTINE.split()))
