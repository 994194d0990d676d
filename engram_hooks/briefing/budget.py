"""Fitting sections of text into a size by dropping whole lines, least important first."""

from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks.text.strings import how_many_fit, units


class Section(NamedTuple):
    heading: str
    lines: Sequence[str]
    priority: int  # lower is kept first
    share: float  # of the budget, before the sections that matter less have had their turn
    source: str = ""  # how to name it when some of it is left out
    is_cut: bool = False  # some of its lines were shortened before it came here


def fit(sections: Sequence[Section], budget: int) -> tuple[list[str], list[tuple[Section, int]]]:
    """The lines that fit, in their order, and each section that lost some with how many.

    Each section first gets its share, and at least one line. What room is left is then shared out in the same order.
    """
    kept = [0 for _ in sections]
    room = budget
    by_priority = sorted(enumerate(sections), key=lambda pair: pair[1].priority)
    for number, section in by_priority:
        within_share = max(1, _lines_within(section, section.share * budget))
        kept[number] = min(within_share, _lines_within(section, room))
        room -= _cost(section, kept[number])
    for number, section in by_priority:
        room += _cost(section, kept[number])
        kept[number] = _lines_within(section, room)
        room -= _cost(section, kept[number])
    lines, lost = [], []
    for section, count in zip(sections, kept, strict=True):
        lines += _shown(section, count)
        if count < len(section.lines):
            lost.append((section, len(section.lines) - count))
    return lines, lost


def cost(sections: Sequence[Section]) -> int:
    """If nothing were dropped."""
    return sum(_cost(section, len(section.lines)) for section in sections)


def _shown(section: Section, count: int) -> list[str]:
    if not count:
        return []
    return list(filter(None, [section.heading])) + list(section.lines[:count])


def _cost(section: Section, count: int) -> int:
    return sum(units(line) + 1 for line in _shown(section, count))


def _lines_within(section: Section, room: float) -> int:
    if section.heading:
        room -= units(section.heading) + 1
    return how_many_fit(section.lines, room)
