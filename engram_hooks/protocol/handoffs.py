"""The sections of a handoff's parts. They are stored as such, and Markdown is parsed only where it comes in."""

import json

from engram_hooks.protocol import sections
from engram_hooks.values import Json


def parse(kind: str, content: str) -> Json:
    """For Markdown from a model or an import."""
    return sections.split(content, sections.BY_KIND[kind])


def plain_text(kind: str, content: str, stored_sections: str) -> str:
    """A memory's words without its labels, for the index and for snippets."""
    if kind == "note":
        return sections.without_labels(content)
    if kind == "instruction":
        return content
    if kind == "automatic":
        return _record_text(stored_sections)
    return "\n".join(json.loads(stored_sections).values())


def record_markdown(stored_sections: str) -> str:
    from engram_hooks.protocol import record, record_text

    return record_text.markdown(record.load(stored_sections)).strip()


def _record_text(stored_sections: str) -> str:
    from engram_hooks.protocol import record, record_text  # few hooks index a record

    return record_text.plain_text(record.load(stored_sections))
