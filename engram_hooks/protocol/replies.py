"""Prompts that mean nothing alone, such as "continue", "yes" and "option 2", and what they reply to."""

import re

from engram_hooks.protocol.text import both_ends, fold, without_bold

_FILLERS = frozenset(
    """a ahead all and both carry continue do fine first from go good great hello hey hi it keep going last left let
    lgtm looks next no nope now of off ok okay on one option perfect pick please proceed resume right s second sounds
    sure thank thanks that the them third this try again up us we were where with work working implementation task y
    yeah yep yes you
    adelante ambas ambos bien bueno con continua continuar continuemos dale de donde el esa ese eso favor gracias
    hacelo hazlo hola la listo opcion perfecto por primera primero quedamos segui seguimos segunda segundo si sigamos
    sigue tercera tercero trabajo vale vamos""".split()  # noqa: SIM905
)
_ORDINALS = {"first": "1", "second": "2", "third": "3", "primer": "1", "segund": "2", "tercer": "3"}
_OPENERS = ("yes", "yeah", "yep", "no", "ok", "okay", "sure", "si", "dale", "vale", "both", "ambos")
_LONGEST_REPLY = 120
_MOST_QUOTED = 400
_CLOSING = 500  # characters at the end of an answer in which a question still awaits its reply


def _words(prompt: str) -> list[str]:
    return re.findall(r"\w+", fold(prompt))


def names_no_work(prompt: str) -> bool:
    if len(prompt) > _LONGEST_REPLY:
        return False
    if prompt.startswith("/") and " " not in prompt:
        return True
    return all(word in _FILLERS or len(word) == 1 for word in _words(prompt))


def replied_to(prompt: str, answer: str) -> str:
    """The part of the model's `answer` that the prompt needs in order to be understood, if any."""
    if not answer or len(prompt) > _LONGEST_REPLY or prompt.startswith("/"):
        return ""
    words = _words(prompt)
    if (label := _chosen(words, names_no_work(prompt))) and (option := _option(label, answer)):
        return both_ends(option, _MOST_QUOTED)
    question = closing_question(answer)
    if label or names_no_work(prompt) or (question and words[0] in _OPENERS):
        return _ending(answer)
    return ""


def _chosen(words: list[str], is_bare: bool) -> str:
    """The "2" of "go with option 2", of "2" and of "the second one"."""
    for before, word in zip(["", *words], words, strict=False):
        is_label = len(word) == 1 and word in "123456789abcde"
        if is_label and (is_bare or before in ("option", "opcion", "approach", "alternative", "alternativa")):
            return word
        if is_bare and word[:6] in _ORDINALS:
            return _ORDINALS[word[:6]]
    return ""


def _option(label: str, answer: str) -> str:
    """The last option with this label, on a line of its own or within one."""
    marker = r"(?:\b(?:option|opci[oó]n) {0}\b|(?<![^\s*(]){0}[.):](?=[\s*]))"
    found = list(re.finditer("(?i)" + marker.format(label), answer))
    at_line_start = [match for match in found if not answer[: match.start()].rpartition("\n")[2].strip("#*-( ")]
    if not found:
        return ""
    match = (at_line_start or found)[-1]
    rest = re.split("(?i)\n\n|" + marker.format(chr(ord(label) + 1)), answer[match.end() :], maxsplit=1)[0]
    return " ".join((match[0] + rest).replace("**", "").split())


def _ending(answer: str) -> str:
    text = " ".join(answer.split())
    if len(text) <= _MOST_QUOTED:
        return text
    return "…" + text[-_MOST_QUOTED:].partition(" ")[2]


def closing_question(answer: str) -> str:
    """The question with which an answer ends, perhaps before a list of options or a last short sentence."""
    closing = without_bold(answer[-_CLOSING:]) + " "
    end = max(closing.rfind("? "), closing.rfind("?\n"))
    if end < 0:
        return ""
    start = max(closing.rfind(mark, 0, end) for mark in ("\n", ". ", "! "))
    return closing[start + 1 : end + 1].strip()
