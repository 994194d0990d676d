"""Prompts that mean nothing alone, such as "continue" and "option 2", and the question that an answer ends on."""

import re

from engram_hooks.protocol.text import fold, without_bold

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
