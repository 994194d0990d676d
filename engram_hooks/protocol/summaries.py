"""Session summaries: composing, completeness and titles."""

from collections.abc import Iterable, Mapping

from engram_hooks.protocol import sections
from engram_hooks.protocol.sections import Sections
from engram_hooks.protocol.text import one_line

ARGUMENTS = {name.lower().replace(" ", "_"): name for name in sections.SUMMARY}
_LONGEST_TITLE = 100
_OPENING = 600  # characters in which the summariser's first heading is looked for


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
