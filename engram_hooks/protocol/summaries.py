"""Session summaries: composing, completeness and titles."""

from collections.abc import Mapping

from engram_hooks.protocol import sections
from engram_hooks.protocol.text import one_line

REQUIRED = ("Goal", "Accomplished", "Next Steps")
ARGUMENTS = {name.lower().replace(" ", "_"): name for name in sections.SUMMARY}


def compose(content: str, arguments: Mapping[str, str]) -> str:
    """One text from `content` and from sections given one to an argument."""
    given = [(name, arguments.get(argument, "").strip()) for argument, name in ARGUMENTS.items()]
    return "\n\n".join(filter(None, [content.strip(), *(f"## {name}\n{text}" for name, text in given if text)]))


def is_empty(content: str) -> bool:
    return not any(sections.split(content, sections.SUMMARY).values())


def missing(content: str) -> list[str]:
    found = sections.split(content, sections.SUMMARY)
    return [name for name in REQUIRED if not found.get(name, "").strip("-* \n")]


def is_compaction(content: str) -> bool:
    """Whether this is in the numbered layout of Claude Code's summariser."""
    own = sections.split(content, sections.COMPACTION).keys() - sections.SUMMARY.keys() - {""}
    return bool(missing(content)) and (len(own) >= 2 or "primary request and intent" in content[:600].lower())


def title(content: str) -> str:
    found = sections.split(content, sections.COMPACTION)
    text = found.get("Goal") or next(filter(None, found.values()), "Summary")
    return one_line(text.lstrip("-*# "), 100) or "Summary"
