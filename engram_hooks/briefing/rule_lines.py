"""How a session or a subagent is told of the rules."""

from engram_hooks.protocol.text import escaped, how_many_fit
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
    shown = list(map(line, found))
    if (count := how_many_fit(shown, room)) < len(shown):
        return [_HEADING, *shown[:count], _MORE]
    return [_HEADING, *shown] if shown else []
