"""How a session or a subagent is told of the rules. A rule is shown whole, or not at all."""

from typing import NamedTuple

from engram_hooks.protocol.text import escaped, joined_within, units
from engram_hooks.store import rules
from engram_hooks.store.memories import Memory, RuleSource

DELIVERED_WHOLE = 10_000  # by a host, of what one hook gives the model
ROOM = 8500  # of that. The rest is for the frame, and for the briefing's first few lines
_ROOM_FOR_IDS = 300
_HEADING = "Rules, newest first (in a conflict, the newer wins, and the project's docs win over any):"
_LEFT_OUT = "These rules are in force too, but do not fit here: {}. mem_get_observation gives each."


class Shown(NamedTuple):
    lines: list[str]  # escaped, with the heading
    left_out: list[Memory]


def line(rule: Memory) -> str:
    """The person's own words are quoted."""
    text = rules.text(rule)
    return f"#{rule.id} " + escaped(f'"{text}"' if rule.standing == RuleSource.TYPED else text)


def shown(found: list[Memory], beside: dict[int, list[str]] | None = None, room: int = ROOM) -> Shown:
    """`found` are newest first. The older keep their room, so that no new rule pushes out one that is relied on.

    `beside` has lines for some of them, by id, which take what room is left.
    """
    texts, left_out = {}, []
    room -= units(_HEADING + _LEFT_OUT) + _ROOM_FOR_IDS
    for rule in reversed(found):
        if units(text := line(rule)) < room:
            texts[rule.id], room = text, room - units(text) - 1
        else:
            left_out.append(rule)
    for id, more in (beside or {}).items():
        text = "".join(escaped(f"\n  {each}") for each in more)
        if id in texts and units(text) < room:
            texts[id], room = texts[id] + text, room - units(text)
    lines = [_HEADING, *reversed(texts.values())] if found else []
    if left_out:
        lines.append(_LEFT_OUT.format(ids_of(left_out)))
    return Shown(lines=lines, left_out=left_out)


def ids_of(found: list[Memory]) -> str:
    return joined_within([f"#{rule.id}" for rule in found], _ROOM_FOR_IDS)


def withdrawn(ids: list[int]) -> list[str]:
    named = joined_within([f"#{id}" for id in ids], _ROOM_FOR_IDS)
    return [f"These rules have been withdrawn, or moved to the project's docs: {named}."] if ids else []
