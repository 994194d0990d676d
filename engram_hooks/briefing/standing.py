"""The instructions that stand, and how a session or a subagent is told of them."""

from engram_hooks.protocol import notes
from engram_hooks.protocol.text import DAY, age, counted, escaped, framed, one_line, units
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.memories import Memory
from engram_hooks.values import Value

ROOM = 800
_HEADING = "Standing instructions (the person's quoted words rank first; otherwise, in a conflict, the newer wins):"
_MOST_READ = 100
_MOST_COMPARED = 20
_LONGEST = 300
_LAST_STRETCH = 0.8  # of its life, after which the person is told that an instruction will lapse


class Instruction(Value):
    id: int
    text: str
    at: float
    typed: bool  # in the person's own words, and not the model's account of them
    replaces: int = 0  # the `#id` of an older instruction that said the opposite


def of_project(db: Database, project_id: int, scope: str | None = None) -> list[Instruction]:
    """Typed ones first, and then the newest."""
    since = now() - db.config.note_days * DAY
    stored = memories.instructions(db, project_id, since, _MOST_READ)
    stored += [note for note in memories.preferences(db, project_id, since, _MOST_READ) if _is_the_persons(db, note)]
    live = [
        each for each in stored if not (each.deleted_at or each.promoted_to or each.standing in ("past", "superseded"))
    ]
    found = [_instruction(each) for each in live if not scope or each.scope == scope]
    found = sorted((each for each in found if each.at >= since), key=lambda each: (not each.typed, -each.at))
    return _once_each(found[:_MOST_COMPARED]) + found[_MOST_COMPARED:]


def retired(db: Database, project_id: int) -> list[str]:
    """The texts of the instructions that were deleted or promoted."""
    stored = memories.instructions(db, project_id, since=0, limit=_MOST_READ)
    return [each.title for each in stored if each.deleted_at or each.promoted_to]


def _is_the_persons(db: Database, note: Memory) -> bool:
    session = sessions.find(db, note.session_id or "")
    return session is None or session.attended


def _instruction(memory: Memory) -> Instruction:
    if memory.kind == "instruction":
        return Instruction(id=memory.id, text=memory.title, at=memory.updated_at, typed=memory.standing == "typed")
    text = notes.gist(memory.title, memory.content)
    # Saving the same note again does not renew it.
    at = memory.created_at if memory.revision == 1 else memory.updated_at
    return Instruction(id=memory.id, text=text, at=min(at, memory.updated_at), typed=False)


def _once_each(found: list[Instruction]) -> list[Instruction]:
    """The model's account never displaces the person's words, which come first."""
    if len(found) < 2:
        return found
    from engram_hooks.protocol import likeness, orders

    kept: list[Instruction] = []
    for each in found:
        twin = next((other for other in kept if likeness.orders_the_same_thing(each.text, other.text)), None)
        if twin is None:
            kept.append(each)
        elif each.typed == twin.typed and orders.contradicts(each.text, twin.text):
            older, newer = sorted([each, twin], key=lambda instruction: instruction.at)
            newer.replaces = older.id
            kept[kept.index(twin)] = newer
    return kept


def _line(instruction: Instruction) -> str:
    facts = [age(now() - instruction.at)]
    if not instruction.typed:
        facts.append("the model's account")
    if instruction.replaces:
        facts.append(f"replaces #{instruction.replaces}")
    text = one_line(instruction.text, _LONGEST)
    shown = f'"{text}"' if instruction.typed else text
    return f"#{instruction.id} " + escaped(f"{shown} ({', '.join(facts)})")


def lines(found: list[Instruction], room: int) -> list[str]:
    """The heading, as many as fit in `room`, and a count of the rest."""
    if not found:
        return []
    shown = [_HEADING]
    for place, instruction in enumerate(found):
        rest = len(found) - place - 1
        line = _line(instruction)
        if units("\n".join([*shown, line, _count(rest)])) > room:
            return [*shown, _count(rest + 1)]
        shown.append(line)
    return shown


def _count(rest: int) -> str:
    return f"And {rest} more, which mem_search finds." if rest else ""


def for_subagent(db: Database, project_id: int) -> str:
    """Empty when no instruction stands."""
    shown = lines(of_project(db, project_id), ROOM - units(framed([""])))
    return framed(shown) if shown else ""


def lapsing(db: Database, found: list[Instruction]) -> list[str]:
    """One line, if an instruction is near its end."""
    life = db.config.note_days * DAY
    oldest = min(found, key=lambda instruction: instruction.at, default=None)
    if oldest is None or now() - oldest.at < life * _LAST_STRETCH:
        return []
    left = counted(int((oldest.at + life - now()) // DAY) + 1, "day")
    remedy = f"offer mem_promote, or `engram-hook promote {oldest.id} --to FILE`"
    return [f"Instruction #{oldest.id} lapses within {left}. To keep it in the project's docs, {remedy}."]
