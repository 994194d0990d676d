"""The items of a summary's section, however the model laid them out."""

import re

from engram_hooks.protocol.text import fold

_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[ \]\s+)?"
_NOTHING = (
    r"(?:none|nothing|n/?a|nil|ningun[oa]?|nada|all done|done|no (?:more |further |open |explicit )?"
    r"(?:pending |next |remaining )?(?:steps?|tasks?|work|actions?|instructions)|no hay(?: \w+)?|sin pendientes)"
    r"(?: (?:is |are )?(?:pending|needed|required|left|remaining|remains?|else|further|more|given|so far|yet|"
    r"for (?:now|this \w+)|at (?:this time|the moment)|to do|pendientes?|mas|por ahora|por el momento))*"
    r"\s*(?:$|[.,;:!(—–]|- )"
)
_LONGEST_NOTHING = 60


def items(text: str) -> list[str]:
    """One for each bullet or line, with what is nested under it. "None" has none, and neither has a ticked box."""
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith(("#", "```"))]
    if len(lines) == 1 and not says_nothing(lines[0]):
        lines = _within_a_line(lines[0])
    found: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        bullet = re.match(_BULLET, line.lstrip())
        words = line.lstrip()[bullet.end() :] if bullet else line
        words = " ".join(words.replace("**", "").split())
        if found and line[0].isspace():
            found[-1] += f"; {words}" if bullet and not found[-1].endswith(":") else f" {words}"
        elif bullet or not (words.endswith(":") and re.match(_BULLET, following)):  # else it only heads a list
            found.append(words)
    return [item for item in found if not says_nothing(item) and not item.lower().startswith("[x]")]


def _within_a_line(line: str) -> list[str]:
    if re.match(r"\(?1[.)] ", line):
        return re.split(r"[,;]? \(?[2-9][.)] ", line.lstrip("("))
    return [line] if "`" in line or "(" in line else line.split("; ")


def says_nothing(text: str) -> bool:
    plain = fold(text[:_LONGEST_NOTHING]).strip("-*_(•[ \n")
    return not plain or bool(re.match(_NOTHING, plain.replace("*", "").replace(")", ".")))
