"""The sections of a handoff's parts. They are stored as such, and Markdown is parsed only where it comes in."""

import json

from engram_hooks.protocol import sections
from engram_hooks.values import Json


def parse(kind: str, content: str) -> Json:
    """For Markdown from a model, an import or a store of format 1."""
    return sections.split(content, sections.BY_KIND[kind])


def plain_text(kind: str, content: str, stored_sections: str) -> str:
    """A memory's words without its labels, for the index and for snippets."""
    if kind == "note":
        return sections.without_labels(content)
    return "\n".join(json.loads(stored_sections).values())
