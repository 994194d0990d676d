"""The labelled parts of notes and summaries, in English and Spanish and in any common markup."""

from collections.abc import Mapping
from itertools import pairwise

from engram_hooks.text.strings import fold, letters_only

NOTE = {
    "What": ("what", "que"),
    "Why": ("why", "por que", "porque"),
    "Where": ("where", "donde"),
    "Learned": ("learned", "learnt", "aprendido"),
}
SUMMARY = {
    "Goal": ("goal", "goals", "objetivo", "objetivos"),
    "Instructions": ("instructions", "instrucciones"),
    "Discoveries": ("discoveries", "descubrimientos"),
    "Accomplished": ("accomplished", "logros", "logrado"),
    "Next Steps": ("next steps", "next step", "proximos pasos", "siguientes pasos"),
    "Ideas": ("ideas",),
    "Relevant Files": ("relevant files", "archivos relevantes"),
}
# Claude Code's own numbered layout, and ours, which PreCompact may have led the summariser to use.
COMPACTION = SUMMARY | {
    "Goal": (*SUMMARY["Goal"], "primary request and intent", "solicitud principal e intencion"),
    "Next Steps": (*SUMMARY["Next Steps"], "optional next step", "siguiente paso opcional", "proximo paso opcional"),
    "Pending Tasks": ("pending tasks", "tareas pendientes"),
    "Current Work": ("current work", "trabajo actual"),
    "Key Technical Concepts": ("key technical concepts", "conceptos tecnicos clave"),
    "Files and Code Sections": ("files and code sections", "archivos y secciones de codigo"),
    "Errors and Fixes": ("errors and fixes", "errores y correcciones", "errores y soluciones"),
    "Problem Solving": ("problem solving", "resolucion de problemas"),
    "All User Messages": ("all user messages", "todos los mensajes del usuario"),
}
REQUIRED = ("Goal", "Accomplished", "Next Steps")  # of a summary
_LONGEST_LABEL = 60

Sections = dict[str, str]
Labels = Mapping[str, tuple[str, ...]]
BY_KIND: dict[str, Labels] = {"note": NOTE, "summary": SUMMARY, "compaction": COMPACTION}


def split(text: str, labels: Labels) -> Sections:
    """The text under each label, by the label's English name. What precedes the first is under ""."""
    lines = text.split("\n")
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
    if name not in SUMMARY:
        return True
    if line.lstrip()[0].isdigit():
        return False
    return line.startswith(("**", "__")) or not headed.issuperset(REQUIRED)


def _labelled(lines: list[str], names: Mapping[str, str]) -> dict[int, tuple[str, str]]:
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


def without_labels(note: str) -> str:
    return "\n".join(split(unfolded(note), NOTE).values())


def markdown(found: Sections) -> str:
    return "\n\n".join(f"## {name}\n{text}" for name, text in found.items() if text)


def unfolded(note: str) -> str:
    """A note whose bold labels share a line, with each on its own."""
    known = {spelling for spellings in NOTE.values() for spelling in spellings}
    pieces = note.split(" **")
    joined = pieces[:1]
    for before, piece in pairwise(pieces):
        is_label = ":" in piece[:14] and fold(piece.partition(":")[0]).strip("*") in known
        follows_text = before.rpartition("\n")[2].strip("-*+#.0123456789 \t")
        separator = "\n" if is_label and follows_text else " "
        joined.append(f"{separator}**{piece}")
    return "".join(joined)
