"""Session summaries: their sections and titles, and the steps in a list, however the model laid them out."""

import re
from collections.abc import Iterable, Mapping

from engram_hooks.files import Json
from engram_hooks.text import sections
from engram_hooks.text.sections import Sections
from engram_hooks.text.strings import fold, letters_only, one_line, without_bold

ARGUMENTS = {name.lower().replace(" ", "_"): name for name in sections.SUMMARY}
_LONGEST_TITLE = 100
_OPENING = 600  # characters in which the summariser's first heading is looked for

_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+"
_TICKED, _UNTICKED = ("[x]", "[X]", "✅", "✓"), ("[ ]", "🔲", "⬜", "❌", "⏳", "🚧")
# A sentence says nothing when it has a word of `_NOTHING`, and no others but those of `_AROUND_NOTHING`.
_NOTHING = """none nothing no n nil complete completed done finished awaiting
ninguno ninguna nada sin completo completa completado completada terminado terminada listo"""
_AROUND_NOTHING = """a all the this is are was has been for at so far now yet time moment present currently in from
to do more else further other open next explicit specific special particular additional new pending needed required
left remaining remains remain outstanding identified given provided immediate step steps task tasks work
action actions item items follow up instruction instructions direction user s request session everything fully
hay quedan queda mas que hacer por ahora el la momento en pendiente pendientes tarea tareas pasos proximos trabajo todo
instrucciones especificas adicionales esta blocking blocker blockers bloqueante bloqueantes necesario requerido
and it pr merged committed pushed"""
_SUGGESTION = r"\W{0,4}(?:consider(?:a|ar)?\b|optionally|optional ?[^\w\s]|opcional|maybe(?!-)|perhaps|quiza|tal vez)"
_MOST_IN_A_LINE = 20
_MOST_OF_A_SENTENCE = 300  # characters of a sentence
_LONGEST_STEP = 600


def compose(content: str, arguments: Mapping[str, str]) -> tuple[str, Sections]:
    """The Markdown and its sections. Only `content` is parsed: text given in an argument stays in that section."""
    given = {name: arguments.get(argument, "").strip() for argument, name in ARGUMENTS.items()}
    found = sections.split(content, sections.SUMMARY)
    for name, text in given.items():
        if text:
            found[name] = f"{found.get(name, '')}\n{text}".strip()
    return f"{content.strip()}\n\n{sections.markdown(given)}".strip(), found


def missing(found: Sections, names: Iterable[str] = sections.REQUIRED) -> tuple[str, ...]:
    return tuple(name for name in names if not found.get(name, "").strip("-* \n"))


def is_compaction(content: str) -> bool:
    """Whether this is in the numbered layout of Claude Code's summariser."""
    if not missing(sections.split(content, sections.SUMMARY)):
        return False
    own = sections.split(content, sections.COMPACTION).keys() - sections.SUMMARY.keys() - {""}
    return len(own) >= 2 or "primary request and intent" in content[:_OPENING].lower()


def title(found: Sections) -> str:
    text = found.get("Goal") or next(filter(None, found.values()), "")
    return one_line(text.lstrip("-*# "), _LONGEST_TITLE) or "Summary"


def parse(kind: str, content: str) -> Json:
    """For Markdown from a model or an import."""
    return sections.split(content, sections.BY_KIND[kind])


def items(text: str) -> list[str]:
    """One for each bullet or line, with what is nested under it. "None" has none."""
    lines = [line for line in _without_fences(text) if not line.lstrip().startswith("#")]
    if len(lines) == 1 and re.match(r"\(?1[.)] ", lines[0]):
        lines = _numbered_in(lines[0].lstrip("("))
    found: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        bullet = re.match(_BULLET, line.lstrip())
        words = line.lstrip()[bullet.end() :] if bullet else line
        words = " ".join(without_bold(words).split())
        if found and line[0].isspace():
            if bullet and not found[-1].endswith(":"):
                found[-1] += ";"
            found[-1] += f" {words}"
        elif bullet or not (words.endswith(":") and re.match(_BULLET, following)):  # else it only heads a list
            found.append(words)
    return [item for item in found if not _says_nothing(item)]


def _without_fences(text: str) -> list[str]:
    """A block of code after a bullet is nested under it, a command to a line, so that no two run together."""
    lines: list[str] = []
    for number, part in enumerate(re.split(r"(?m)^[ \t]*+```.*", text)):
        follows_a_bullet = bool(lines and re.match(rf"\s|{_BULLET}", lines[-1]))
        is_code = number % 2 == 1
        if is_code and follows_a_bullet:
            commands = filter(None, map(str.strip, part.replace("\\\n", " ").split("\n")))
            lines += [f"  - `` {each} ``" if "`" in each else f"  - `{each}`" for each in commands]
        else:
            lines += filter(str.strip, part.split("\n"))
    return lines


def _numbered_in(line: str) -> list[str]:
    """The numbers must run on from 1, so "1. Bump to Python 3. Then test" is one item."""
    found = [line]
    while len(found) < _MOST_IN_A_LINE:
        pieces = re.split(rf"[,;]? \(?{len(found) + 1}[.)] ", found[-1], maxsplit=1)
        if len(pieces) == 1:
            break
        found[-1:] = pieces
    return found


def steps(text: str) -> list[str]:
    """What a list says is left to do. Each item is judged alone, and when in doubt it is a step."""
    return list(dict.fromkeys(as_a_step(item) for item in _unticked(text) if not _is_an_idea(item)))


def ideas(text: str) -> list[str]:
    """The items that say something, and yet open no work."""
    return list(filter(_is_an_idea, _unticked(text)))


def as_a_step(text: str) -> str:
    return one_line(text, _LONGEST_STEP)


def _unticked(text: str) -> list[str]:
    return [item.removeprefix("[ ] ") for item in _parted(text) if not item.startswith(_TICKED)]


def achievements(text: str) -> list[str]:
    return [item for item in _parted(text) if not item.startswith(_UNTICKED)]


def _parted(text: str) -> list[str]:
    """In a single line of prose, semicolons part the items."""
    found = items(text)
    if len(found) == 1 and "\n" not in text.strip() and not any(mark in text for mark in "`("):
        return [item for item in found[0].split("; ") if not _says_nothing(item)]
    return found


def _sentences(item: str) -> list[str]:
    return [fold(each[:_MOST_OF_A_SENTENCE]) for each in re.split(r"(?<=[.!?]) (?=[^a-z])", item)]


def _says_nothing(item: str) -> bool:
    return all(map(_is_empty, _sentences(item)))


def _is_an_idea(item: str) -> bool:
    return all(_is_empty(each) or _suggests(each) for each in _sentences(item))


def _suggests(sentence: str) -> bool:
    """As "Consider a cache" does, and "None (maybe a cache)"."""
    opening, *rest = re.split(r"[,;:(—–]| - ", sentence, maxsplit=1)
    if rest and _is_empty(opening):
        sentence = rest[0]
    return bool(re.match(_SUGGESTION, sentence))


def _is_empty(sentence: str) -> bool:
    words = letters_only(sentence)
    if not words:
        return not any(map(str.isalnum, sentence))
    if words[0] in ("complete", "completa") and words[1:]:  # a verb: "Complete the remaining work"
        return False
    nothing = set(_NOTHING.split())
    return not nothing.isdisjoint(words) and nothing.union(_AROUND_NOTHING.split()).issuperset(words)
