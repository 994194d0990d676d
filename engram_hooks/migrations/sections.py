"""The sections of a handoff's Markdown, as 0.3.0 read them. 0.1.0 stored only the Markdown."""

from collections.abc import Mapping

from engram_hooks.migrations.text import letters_only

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
