"""The items of a summary's section, however the model laid them out."""

import re

from engram_hooks.protocol.text import fold, letters_only

_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+"
_TICKED, _UNTICKED = ("[x]", "[X]", "✅", "✓"), ("[ ]", "🔲", "⬜", "❌", "⏳", "🚧")
# An item says nothing when its first clause has one of the first words, and no word but those and the second.
_NOTHING = """none nothing no n nil complete completed done finished awaiting
ninguno ninguna nada sin completo completa completado completada terminado terminada listo"""
_AROUND_NOTHING = """a all the this is are was has been for at so far now yet time moment present currently in from
to do more else further other open next explicit specific special particular additional new pending needed required
left remaining remains remain outstanding identified given provided immediate step steps task tasks work
action actions item items follow up instruction instructions direction user s request session everything fully
hay quedan queda mas que hacer por ahora el la momento en pendiente pendientes tarea tareas pasos proximos trabajo todo
instrucciones especificas adicionales esta"""
_EXCEPTIONS = {"except", "but", "besides", "apart", "aside", "still", "salvo", "excepto", "pero", "falta", "faltan"}
_READ = 300  # characters of an item


def items(text: str) -> list[str]:
    """One for each bullet or line, with what is nested under it. "None" has none."""
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith(("#", "```"))]
    if len(lines) == 1 and re.match(r"\(?1[.)] ", lines[0]):
        lines = re.split(r"[,;]? \(?[2-9][.)] ", lines[0].lstrip("("))
    found: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        bullet = re.match(_BULLET, line.lstrip())
        words = line.lstrip()[bullet.end() :] if bullet else line
        words = " ".join(words.replace("**", "").split())
        if found and line[0].isspace():
            if bullet and not found[-1].endswith(":"):
                found[-1] += ";"
            found[-1] += f" {words}"
        elif bullet or not (words.endswith(":") and re.match(_BULLET, following)):  # else it only heads a list
            found.append(words)
    return [item for item in found if not _says_nothing(item)]


def steps(text: str) -> list[str]:
    """What a list says is left to do."""
    return [item.removeprefix("[ ] ") for item in _parted(text) if not item.startswith(_TICKED)]


def achievements(text: str) -> list[str]:
    return [item for item in _parted(text) if not item.startswith(_UNTICKED)]


def _parted(text: str) -> list[str]:
    """In a single line of prose, semicolons part the items."""
    found = items(text)
    if len(found) == 1 and "\n" not in text.strip() and not any(mark in text for mark in "`("):
        return [item for item in found[0].split("; ") if not _says_nothing(item)]
    return found


def _says_nothing(item: str) -> bool:
    first, *rest = re.split(r"[.,;!(—–]| - ", fold(item[:_READ]).lstrip("-*_(•[ "), maxsplit=1)
    words = set(letters_only(first))
    if not words:
        return not any(map(str.isalnum, item))
    nothing = set(_NOTHING.split())
    is_empty = bool(words & nothing) and words <= nothing.union(_AROUND_NOTHING.split())
    return is_empty and _EXCEPTIONS.isdisjoint(letters_only("".join(rest)))
