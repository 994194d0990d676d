"""What a prompt signals, in English and Spanish: a wish to recall, a sign-off, or routine."""

import re
from functools import cache

from engram_hooks.protocol import terms
from engram_hooks.protocol.text import fold, unaccented

_RECALL_HINTS = ("remember", "recall", "remind", " we ", "last ", "record", "recuerd", "acord", "acuerd", "mos", "vez")
_RECALL = (
    r"\b(?:(?:remember|recall|remind me)(?! to\b| me (?:box|checkbox|option)\b)|last (?:time|session)"
    r"|(?:what|how|why|where) (?:did|have|were|had) we(?: \w+)?|what we did|did we (?:already|ever)"
    r"|record(?:a|as|ar|ame)|recuerd(?:a|as|ame)|te ac(?:ordas|uerdas)|acordate|la ultima vez"
    r"|(?:que|como|donde) (?:lo |la )?(?:hicimos|resolvimos|arreglamos|solucionamos|decidimos|quedamos|estabamos))\b"
)
_FAREWELLS = (
    "done for today", "done for the day", "done for now", "done for tonight", "all for today", "all for now",
    "it for today", "it for now", "enough for today", "call it a day", "calling it a day", "signing off",
    "see you tomorrow", "continue tomorrow", "good night", "let's wrap up", "let's stop here",
    "por hoy", "hasta manana", "seguimos manana", "manana seguimos", "nos vemos", "eso es todo", "hasta luego",
)  # fmt: skip
_LAST_WORDS = {"listo", "terminamos", "chau", "chao", "adios", "bye", "goodbye", "done"}
_COURTESY = {"ok", "okay", "thanks", "thank", "you", "gracias", "muchas", "great", "perfecto", "bueno", "dale", "ya"}
_COURTESY |= {"we", "re", "are", "i", "m", "am", "all", "perfect", "genial"}
# Words of everyday instructions, which say nothing of the subject.
_ROUTINE = """
add again ahead all also any back before build change check code commit continue could earlier error everything fail
file fix get go good help here issue just last leave left let like look make need new next now off ok okay one out
please problem proceed push run see session should show some still sure test thank thing time today try up update use
want way week work write yes yesterday
agrega agregar ahora antes archivo arregla ayer bien cambia cambio corre continua dale ejecuta error favor gracias
hace hacer haz hoy necesito otra pasada podes problema prueba puedes quiero segui semana sesion sigue tema todo
usar vez
"""


def recall_subject(prompt: str) -> str | None:
    """The prompt without its cue to recall, or None when it has no cue."""
    folded = fold(prompt)
    if not any(hint in folded for hint in _RECALL_HINTS):
        return None
    # Cues are matched folded, but camelCase in the subject needs its capitals.
    plain = unaccented(prompt)
    subject, cues = re.subn(_RECALL, " ", plain, flags=re.IGNORECASE)
    return subject if cues else None


def signs_off(prompt: str) -> bool:
    if len(prompt) > 200 or prompt.rstrip().endswith("?"):
        return False
    folded = fold(prompt).replace("’", "'")
    words = "".join(letter if letter.isalpha() else " " for letter in folded).split()
    if any(phrase in folded for phrase in _FAREWELLS):
        return not any(denial in folded for denial in ("not done", "n't done", "no terminamos"))
    # "listo" alone ends the day; "listo, ahora los tests" does not.
    rest = set(words) - _COURTESY
    return bool(rest) and rest <= _LAST_WORDS


def is_pasted(prompt: str) -> bool:
    """Whether this looks like a log, a trace or a listing rather than a request."""
    lines = [line for line in prompt.split("\n", 60)[:60] if line.strip()]
    mechanical = sum(
        line[:2].isspace() or line[:4].lstrip("[").isdigit() or line.lstrip("[").startswith(_LOG_OPENINGS)
        for line in lines
    )
    return mechanical * 2 >= len(lines) > 0 or "Traceback (most recent" in prompt


_LOG_OPENINGS = ("ERROR", "WARN", "INFO", "DEBUG", "FATAL", "FAIL", "PASS", "npm ERR", "at ", "E ", "$ ", "{", "\t")


@cache
def routine_stems() -> frozenset[str]:
    return frozenset(map(terms.stem, _ROUTINE.split()))
