"""A handoff's sections and a summary's steps, as 0.3.0 read them. 0.1.0 stored only the Markdown."""

import json
import re
import unicodedata
import zlib
from collections.abc import Mapping

from engram_hooks.migrations.old_store import Row

_SUMMARY = {
    "Goal": ("goal", "goals", "objetivo", "objetivos"),
    "Instructions": ("instructions", "instrucciones"),
    "Discoveries": ("discoveries", "descubrimientos"),
    "Accomplished": ("accomplished", "logros", "logrado"),
    "Next Steps": ("next steps", "next step", "proximos pasos", "siguientes pasos"),
    "Ideas": ("ideas",),
    "Relevant Files": ("relevant files", "archivos relevantes"),
}
_COMPACTION = _SUMMARY | {
    "Goal": (*_SUMMARY["Goal"], "primary request and intent"),
    "Next Steps": (*_SUMMARY["Next Steps"], "optional next step"),
    "Pending Tasks": ("pending tasks",),
    "Current Work": ("current work",),
    "Key Technical Concepts": ("key technical concepts",),
    "Files and Code Sections": ("files and code sections",),
    "Errors and Fixes": ("errors and fixes",),
    "Problem Solving": ("problem solving",),
    "All User Messages": ("all user messages",),
}
_RECORD = {
    name: (name.lower(),)
    for name in (
        "Open tasks",
        "Stopped",
        "First request",
        "Latest requests",
        "Last command failed",
        "Last answer",
        "Answer to an earlier request",
        "Files changed",
        "Commits",
        "Plan",
    )
}
_REQUIRED = ("Goal", "Accomplished", "Next Steps")  # of a summary
_LONGEST_LABEL = 60

_BY_KIND: dict[str, Mapping[str, tuple[str, ...]]] = {
    "summary": _SUMMARY,
    "compaction": _COMPACTION,
    "automatic": _RECORD,
}

_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+"
_TICKED = ("[x]", "[X]", "✅", "✓")
# A clause says nothing when it has a word of `_NOTHING`, and no others but those of `_AROUND_NOTHING`.
_NOTHING = """none nothing no n nil complete completed done finished awaiting
ninguno ninguna nada sin completo completa completado completada terminado terminada listo"""
_AROUND_NOTHING = """a all the this is are was has been for at so far now yet time moment present currently in from
to do more else further other open next explicit specific special particular additional new pending needed required
left remaining remains remain outstanding identified given provided immediate step steps task tasks work
action actions item items follow up instruction instructions direction user s request session everything fully
hay quedan queda mas que hacer por ahora el la momento en pendiente pendientes tarea tareas pasos proximos trabajo todo
instrucciones especificas adicionales esta"""
# After such a clause, one of these words, or a clause that opens with one of the verbs, says that work is left.
_EXCEPTIONS = """except but besides apart aside still next then remember should need needs must
salvo excepto pero falta faltan luego despues queda quedan"""
_VERBS = """add deploy run fix write update merge push open review test release ship migrate remove check verify
implement finish create document publish commit rotate monitor watch ask try
agregar anadir desplegar correr ejecutar arreglar escribir actualizar revisar probar migrar terminar crear subir"""
_OPENS_WITH_NONE = r"[\W\d_]{0,12}(?:none|ningun[oa]?)\b(?!\W{1,3}(?:of|de|except|but|besides|salvo|excepto|pero)\b)"
_SUGGESTION = r"\W{0,4}(?:consider(?:a|ar)?\b|optionally|optional ?[^\w\s]|opcional|maybe|perhaps|quiza|tal vez)"
_MOST_IN_A_LINE = 20
_READ = 300  # characters of an item
_LONGEST_STEP = 600


def fold(text: str) -> str:
    """In lower case and without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def letters_only(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(text))


def one_line(text: str, limit: int) -> str:
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ", limit * 3 // 4)
    if space > 0:
        cut = cut[:space]
    return cut.rstrip() + "…"


def without_bold(text: str) -> str:
    return re.sub(r"(?<![^\s(\[\"'])\*\*(?=[^\s*/])([^*\n]{1,300}+)(?<=[^\s(,])\*\*(?![\w/])", r"\1", text)


def digest(text: str) -> int:
    return zlib.crc32("".join(text.split()).encode(errors="replace"))


def split(kind: str, text: str) -> dict[str, str]:
    """The text under each label, by the label's English name. What precedes the first is under ""."""
    lines, labels = text.split("\n"), _BY_KIND[kind]
    found = _labelled(lines, {spelling: name for name, spellings in labels.items() for spelling in spellings})
    headed = {name for number, (name, _) in found.items() if lines[number].startswith("#")}
    parts: dict[str, list[str]] = {"": []}
    current = parts[""]
    for number, line in enumerate(lines):
        name, rest = found.get(number, ("", ""))
        if name and _opens_section(line, name, headed):
            current = parts.setdefault(name, [])
            current.append(rest)
        else:
            current.append(line)
    return {name: _dedented(body) for name, body in parts.items() if name or any(map(str.strip, body))}


def _opens_section(line: str, name: str, headed: set[str]) -> bool:
    """Whether a label is a section's own. Under real headings, "2. Instructions: ..." in a list is content."""
    if line.startswith("#") or not headed:
        return True
    if name in headed or line.lstrip().startswith(("- ", "* ", ">")):
        return False
    if name not in _SUMMARY:
        return True
    if line.lstrip()[0].isdigit():
        return False
    return line.startswith(("**", "__")) or not headed.issuperset(_REQUIRED)


def _labelled(lines: list[str], names: dict[str, str]) -> dict[int, tuple[str, str]]:
    found = {}
    fences = [number for number, line in enumerate(lines) if line.lstrip().startswith("```")]
    fenced = {number for start, end in zip(fences[::2], fences[1::2], strict=False) for number in range(start, end)}
    for number, line in enumerate(lines):
        head, colon, rest = line.partition(":")
        if len(head) > _LONGEST_LABEL or number in fenced or not (colon or head.lstrip().startswith(("#", "**"))):
            continue
        if name := names.get(" ".join(letters_only(head))):
            for mark in ("**", "__"):
                if head.count(mark) % 2:
                    rest = rest.removeprefix(mark)
            found[number] = name, rest.strip()
    return found


def _dedented(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0].strip()
    margin = min((len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()), default=0)
    return "\n".join([*lines[:1], *(line[margin:] for line in lines[1:])]).strip()


def of_summary(summary: Row) -> dict[int, str] | None:
    """By number. None if it has no Next Steps."""
    text = json.loads(summary["sections"]).get("Next Steps")
    if not text:
        return None
    return dict(enumerate(dict.fromkeys(one_line(step, _LONGEST_STEP) for step in in_text(text)), start=1))


def _items(text: str) -> list[str]:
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


def in_text(text: str) -> list[str]:
    """What a list says is left to do. A suggestion is no step, and a list that opens with "None" has none."""
    if re.match(_OPENS_WITH_NONE, fold(text[:_READ])):
        return []
    left = (item.removeprefix("[ ] ") for item in _parted(text) if not item.startswith(_TICKED))
    return [item for item in left if not re.match(_SUGGESTION, fold(item[:_READ]))]


def _parted(text: str) -> list[str]:
    """In a single line of prose, semicolons part the items."""
    found = _items(text)
    if len(found) == 1 and "\n" not in text.strip() and not any(mark in text for mark in "`("):
        return [item for item in found[0].split("; ") if not _says_nothing(item)]
    return found


def _says_nothing(item: str) -> bool:
    clauses = re.split(r"[.,;!(—–]| - ", fold(item[:_READ]).lstrip("-*_(•[ "))
    first, *rest = map(letters_only, clauses)
    if not first:
        return not any(map(str.isalnum, item))
    return _is_empty(first) and not any(_leaves_work(words) for words in rest if words and not _is_empty(words))


def _is_empty(words: list[str]) -> bool:
    if words[0] == "complete" and words[1:]:  # a verb: "Complete the remaining work"
        return False
    nothing = set(_NOTHING.split())
    return not nothing.isdisjoint(words) and nothing.union(_AROUND_NOTHING.split()).issuperset(words)


def _leaves_work(words: list[str]) -> bool:
    is_an_order = words[0] in _VERBS.split() and not {"is", "was", "passed", "passes", "done"}.intersection(words[:3])
    return is_an_order or not set(_EXCEPTIONS.split()).isdisjoint(words)
