"""How a session or a subagent is told of the rules."""

from engram_hooks.protocol.text import escaped, units
from engram_hooks.store import rules
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory, RuleSource

ROOM = 2000
_SHARE = 1 / 3  # of a small budget
_MOST_READ = 100  # more than fit
_HEADING = "Rules, newest first (in a conflict, the newer wins):"
_MORE = "More rules are in force than fit here. `engram-hook list` shows them all."


def of_project(db: Database, project_id: int) -> list[Memory]:
    return rules.in_force(db, project_id, _MOST_READ)


def room_in_a_briefing(db: Database) -> int:
    return min(ROOM, int(db.config.briefing_budget * _SHARE))


def line(rule: Memory) -> str:
    """The person's own words are quoted."""
    text = rules.text(rule)
    return f"#{rule.id} " + escaped(f'"{text}"' if rule.standing == RuleSource.TYPED else text)


def lines(found: list[Memory], room: int = ROOM) -> list[str]:
    """The heading and as many rules as fit in `room`. If that is not all, a last line says so."""
    if not found:
        return []
    count = how_many_fit(found, room)
    shown = [_HEADING, *map(line, found[:count])]
    return shown if count == len(found) else [*shown, _MORE]


def how_many_fit(found: list[Memory], room: int) -> int:
    for count, rule in enumerate(found):
        room -= units(line(rule)) + 1
        if room < 0:
            return count
    return len(found)
