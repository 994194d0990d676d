"""Splitting a doc into the passages that can be quoted by themselves."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 300  # characters. A longer paragraph is taken a sentence at a time
_LONGEST_LABEL = 2  # words of a heading that says nothing by itself
_OPENS_A_BLOCK = r"\s*(?:[-*+>|#]|\d+[.)]\s|```|\*\*)"
_MARKER = r"^\s*(?:[-*+>]\s+|\d+[.)]\s+)+"


class Passage(NamedTuple):
    file: str  # as the repository names it
    text: str  # on one line, without its bullet
    heading: str  # that it stands under
    lead: str  # the heading, table head or line with a colon that introduces it, and may turn its sense around


def of(file: str, markdown: str) -> list[Passage]:
    """A paragraph, an item of a list, a row of a table or a line of code, each whole however it is wrapped."""
    found, heading, lead, before = [], "", "", ""
    for block, is_code in _blocks(markdown):
        text = " ".join(re.sub(_MARKER, "", block).split())
        is_heading = text.startswith("#") and not is_code
        if is_heading:
            heading, lead = text.lstrip("# "), ""
        if not is_heading or len(heading.split()) > _LONGEST_LABEL:
            pieces = re.split(r"(?<=[.!?]) ", text) if len(text) > LONGEST else [text]
            worded = (piece for piece in pieces if any(map(str.isalpha, piece)))
            found += [Passage(file=file, text=piece, heading=heading, lead=lead) for piece in worded]
        if is_heading:
            is_the_title = not before and text.startswith("# ")
            lead = "" if is_the_title else heading
        elif not is_code and _introduces(block, before):
            lead = text.strip("*_ ")
        before = block
    return found


def _introduces(block: str, before: str) -> bool:
    """A table's first row does, and so does a paragraph that ends in a colon."""
    if block.startswith("|"):
        return not before.startswith("|")
    return block.rstrip("*_ ").endswith(":") and not re.match(_MARKER, block)


def _blocks(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is code."""
    lines: list[str] = []
    is_code = False
    for line in markdown.splitlines():
        is_one_line = bool(lines) and (is_code or lines[0].lstrip().startswith(("#", "|")))
        if lines and (is_one_line or not line.strip() or re.match(_OPENS_A_BLOCK, line) or _starts_afresh(lines, line)):
            yield " ".join(lines), is_code
            lines = []
        if line.lstrip().startswith("```"):
            is_code = not is_code
        elif line.strip():
            lines.append(line)
    yield " ".join(lines), is_code


def _starts_afresh(before: list[str], line: str) -> bool:
    """People also write a rule to a line, with no bullet."""
    return line[:1].isupper() and (before[-1].rstrip().endswith((".", "!")) or len(before[-1]) < 60)
