"""Fitting sections of text into a size by dropping whole lines, least important first."""

from collections.abc import Sequence

from engram_hooks.protocol.text import units
from engram_hooks.values import Value


class Section(Value):
    heading: str
    lines: Sequence[str]
    priority: int  # lower is kept first
    share: float  # of the budget, before the sections that matter less have had their turn
    source: str = ""  # how to name it when some of it is left out
    greedy: bool = True  # whether it may go beyond its share when there is room


def fit(sections: Sequence[Section], budget: int) -> tuple[list[str], list[tuple[Section, int]]]:
    """The lines that fit, in their order, and each section that lost some with how many."""
    kept = [0] * len(sections)
    room = budget
    order = sorted(range(len(sections)), key=lambda number: sections[number].priority)
    for first_turn in (True, False):
        for number in order:
            section = sections[number]
            allowance = section.share * budget if first_turn else budget * section.greedy
            for line in section.lines[kept[number] :]:
                cost = units(line) + 1 + (0 if kept[number] else units(section.heading) + 1)
                if cost > room or (cost > allowance and (kept[number] or not first_turn)):
                    break
                kept[number] += 1
                room -= cost
                allowance -= cost
    lines: list[str] = []
    for section, count in zip(sections, kept, strict=True):
        if count:
            lines += [section.heading, *section.lines[:count]]
    return lines, [(s, len(s.lines) - count) for s, count in zip(sections, kept, strict=True) if count < len(s.lines)]
