"""How a memory or a rule is shown to the model.

An entry's first line, and no other, starts with its `#id`. A rule is shown whole, or not at all.
"""

from typing import NamedTuple

from engram_hooks.store import rules
from engram_hooks.store.database import now
from engram_hooks.store.memories import Memory, Outdated, RuleSource
from engram_hooks.text.strings import age, day_and_time, escaped, joined_within, one_line, units

NAMES = {"summary": "summary", "compaction": "compaction summary", "automatic": "automatic record"}

DELIVERED_WHOLE = 10_000  # by a host, of what one hook gives the model
ROOM_FOR_RULES = 8500  # of that. The rest is for the frame, and for the briefing's first few lines
_ROOM_FOR_IDS = 300
_RULES_HEADING = "Rules, newest first (in a conflict, the newer wins, and the project's docs win over any):"
_RULES_LEFT_OUT = "These rules are in force too, but do not fit here: {}. mem_get_observation gives each."


def label(memory: Memory) -> str:
    name = NAMES.get(memory.kind, memory.type)
    if memory.standing == Outdated.PAST and memory.kind not in NAMES:
        name = f"rewound {name}"
    if memory.standing in (Outdated.SUPERSEDED, Outdated.WAITING):
        name = f"{memory.standing} {name}"
    return f"personal {name}" if memory.scope == "personal" else name


def line(memory: Memory, width: int = 140, project: str = "", at: float = 0) -> str:
    """With `at`, it has that date in place of its age."""
    when = day_and_time(at) if at else age(now() - memory.updated_at)
    facts = ", ".join(filter(None, [label(memory), project, when]))
    pointer = ""
    if memory.promoted_to:
        pointer = f" (moved to {memory.promoted_to}: read it there)"
    return f"#{memory.id} " + escaped(f"[{facts}] {one_line(memory.title, width)}{pointer}")


def carried_over(found: dict[str, str]) -> str:
    """What a summary has besides its own text."""
    return "\n\n".join(f"## {name} (carried over)\n{text}" for name, text in found.items())


class RuleLines(NamedTuple):
    lines: list[str]  # escaped, with the heading
    left_out: list[Memory]


def _rule_line(rule: Memory) -> str:
    """The person's own words are quoted."""
    text = rules.text(rule)
    return f"#{rule.id} " + escaped(f'"{text}"' if rule.standing == RuleSource.TYPED else text)


def rule_lines(
    found: list[Memory], beside: dict[int, list[str]] | None = None, room: int = ROOM_FOR_RULES
) -> RuleLines:
    """`found` are newest first. The older keep their room, so that no new rule pushes out one that is relied on.

    `beside` has lines for some of them, by id, which take what room is left.
    """
    texts, left_out = {}, []
    room -= units(_RULES_HEADING + _RULES_LEFT_OUT) + _ROOM_FOR_IDS
    for rule in reversed(found):
        if units(text := _rule_line(rule)) < room:
            texts[rule.id], room = text, room - units(text) - 1
        else:
            left_out.append(rule)
    for id, more in (beside or {}).items():
        text = "".join(escaped(f"\n  {each}") for each in more)
        if id in texts and units(text) < room:
            texts[id], room = texts[id] + text, room - units(text)
    lines = [_RULES_HEADING, *reversed(texts.values())] if found else []
    if left_out:
        lines.append(_RULES_LEFT_OUT.format(ids_of(left_out)))
    return RuleLines(lines=lines, left_out=left_out)


def ids_of(found: list[Memory]) -> str:
    return joined_within([f"#{rule.id}" for rule in found], _ROOM_FOR_IDS)


def withdrawn_rules(ids: list[int]) -> list[str]:
    named = joined_within([f"#{id}" for id in ids], _ROOM_FOR_IDS)
    return [f"These rules have been withdrawn, or moved to the project's docs: {named}."] if ids else []
