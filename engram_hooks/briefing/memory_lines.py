"""How a memory is shown to the model. An entry's first line, and no other, starts with its `#id`."""

from engram_hooks.protocol.text import age, day_and_time, escaped, one_line
from engram_hooks.store.database import now
from engram_hooks.store.memories import Memory, Outdated

NAMES = {"summary": "summary", "compaction": "compaction summary", "automatic": "automatic record"}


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
