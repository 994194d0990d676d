"""The title and the gist of a plan, which is Markdown."""

import re

from engram_hooks.protocol.text import one_line

_LONGEST_TITLE = 100
_SHORTEST_TITLE = 12  # "Plan" and "Context" name nothing
_LINES_TRIED = 6
_SHOWN_WHOLE = 600  # characters
_LONGEST_OPENING, _LONGEST_POINT = 300, 100
_POINT = r"#{2,4} |\d{1,2}[.)] "


def title(plan: str) -> str:
    lines = [line.strip("#* ").removeprefix("Plan: ") for line in plan.strip().split("\n", _LINES_TRIED)[:_LINES_TRIED]]
    if plan.lstrip().startswith("# ") and lines[0].lower() not in ("plan", "implementation plan"):
        return one_line(lines[0], _LONGEST_TITLE)
    return one_line(next((line for line in lines if len(line) >= _SHORTEST_TITLE), lines[0]), _LONGEST_TITLE)


def is_short(plan: str) -> bool:
    return len(plan) <= _SHOWN_WHOLE


def gist(plan: str) -> list[str]:
    """Its title, its first paragraph, and then its headings and numbered points. All the lines of a short plan."""
    if is_short(plan):
        return [line.lstrip("# ") for line in plan.split("\n") if line.strip()]
    lines = [line for part in plan.split("```")[::2] for line in part.split("\n") if line.strip()]
    opening = next((line for line in lines[1:] if not re.match(rf"{_POINT}|[#|]", line)), "")
    points = [one_line(line.lstrip("# "), _LONGEST_POINT) for line in lines[1:] if re.match(_POINT, line)]
    return list(filter(None, [title(plan), one_line(opening, _LONGEST_OPENING), "; ".join(points)]))
