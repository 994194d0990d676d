"""Stored text as part of a Markdown file, in which every character of it stays text.

Models write code without backticks, so what CommonMark would swallow is left as it is: the stars of
2**10, the underscores of __init__, backslashes, entities, link definitions, raw HTML and images.
"""

import re
from functools import cache
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline

_LITERAL_MARKS = re.compile(
    r"(?<=[^\W_]|[)\]])\*++(?=[-+]?[\w(])|(?<=/)\*++|\*++(?=/)|_++"  # 2**10, src/**/x, __init__
    r"|(?<!\*)\*(?=[^\w\s*])(?<![^\W_]\*)"  # COUNT(*), *.pyc
)
_LINK = r"(?i)https?://|mailto:|[\w./-]+\.\w{1,5}(?:#.*)?$|#"  # so handlers[name](event) is none
_NEXT_ENTRY = "\n\n# Next\n"
_MOST_ROWS = 200  # that are checked
_DEEPEST_HEADING = 6


def _standard() -> MarkdownIt:
    return MarkdownIt("commonmark", {"breaks": True, "tasklists": True}).enable(["table", "strikethrough"])


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    """Ours, and one that reads as any other program would."""
    ours = _standard().disable(["html_block", "html_inline", "image", "entity", "escape", "reference"])
    ours.validateLink = lambda url: bool(re.match(_LINK, url))  # type: ignore[method-assign]
    ours.block.ruler.at("table", _whole_table, {"alt": ["paragraph", "reference"]})
    ours.inline.ruler.before("emphasis", "literal_marks", _literal_marks)
    return ours, _standard()


def _literal_marks(state: StateInline, silent: bool) -> bool:
    marks = _LITERAL_MARKS.match(state.src, state.pos, state.posMax)
    if marks is None:
        return False
    if not silent:
        state.pending += marks[0]
    state.pos = marks.end()
    return True


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A row with more cells than the header would lose the last, so such a table stays text."""
    if not table(state, start, end, silent=True):
        return False
    lines = (state.getLines(line, line + 1, 0, False).strip() for line in range(start, min(end, start + _MOST_ROWS)))
    bars = [row.strip("|").replace("\\|", "").count("|") for row in takewhile(lambda row: "|" in row, lines)]
    return bool(bars) and max(bars) == bars[0] and table(state, start, end, silent)


def as_markdown(text: str, top_heading: int) -> str:
    """With its headings moved down to this level. If another program would read it otherwise, a block of code."""
    if not _reads_the_same(text):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}text\n{text}\n{fence}"
    lines = text.split("\n")
    headings = [token for token in _parsers()[0].parse(text) if token.type == "heading_open" and token.markup[0] == "#"]
    shift = max(0, top_heading - min((len(token.markup) for token in headings), default=top_heading))
    for token in headings:
        if token.map:
            marks = "#" * min(_DEEPEST_HEADING, len(token.markup) + shift)
            lines[token.map[0]] = lines[token.map[0]].replace(token.markup, marks, 1)
    return "\n".join(lines)


def as_heading(title: str, level: int) -> str:
    marks = "#" * level
    if _reads_the_same(f"{marks} {title}") and not title.endswith("#"):
        return f"{marks} {title}"
    return f"{marks} " + re.sub(r"([\\`*_<>&!#~\[\]])", r"\\\1", title)


def _reads_the_same(text: str) -> bool:
    """A fence that is left open would also take in the next entry."""
    ours, standard = _parsers()
    return bool(standard.render(text + _NEXT_ENTRY) == ours.render(text + "\n") + ours.render(_NEXT_ENTRY))
