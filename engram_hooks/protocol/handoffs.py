"""The sections of a handoff's parts. They are stored as such, and Markdown is parsed only where it comes in."""

from engram_hooks.files import Json
from engram_hooks.protocol import sections


def parse(kind: str, content: str) -> Json:
    """For Markdown from a model or an import."""
    return sections.split(content, sections.BY_KIND[kind])
