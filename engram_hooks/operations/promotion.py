"""Moving lasting knowledge out of memory and into a versioned file. Only a person does this."""

import os
import time

from engram_hooks.errors import InvalidInput
from engram_hooks.files import decode
from engram_hooks.project import git
from engram_hooks.store import memories
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory


def markdown(memory: Memory) -> str:
    if memory.promoted_to:
        raise InvalidInput(f"#{memory.id} already lives in {memory.promoted_to}. Edit it there.")
    day = time.strftime("%Y-%m-%d", time.localtime(memory.updated_at))
    # Markdown would run the labelled lines together into one paragraph.
    body = memory.content.replace("\n\n**", "\n**").replace("\n**", "\n\n**")
    return f"## {memory.title}\n\n_{memory.type.capitalize()}, {day}_\n\n{body}\n"


def warning(path: str) -> str:
    """Why the file is not versioned, if it is not."""
    checkout = git.discover(os.path.dirname(os.path.abspath(path)))
    if not checkout.git_dir:
        return f"{path} is not in a git repository, so it is not versioned."
    return f"{path} is ignored by git, so it is not versioned." if git.ignores(checkout, path) else ""


def promote(db: Database, id: int, path: str) -> str:
    """Append the memory to the file, in the file's encoding and line endings. Returns the name it now points to."""
    target = os.path.realpath(path)
    checkout = git.discover(os.path.dirname(target))
    name = os.path.relpath(target, checkout.root).replace(os.sep, "/") if checkout.git_dir else target
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with db.write(), open(target, "a+b") as file:
        memory = memories.get(db, id)
        file.seek(0)
        data = file.read()
        old = decode(data, path)
        newline = "\r\n" if "\r\n" in old else "\n"
        gap = "" if not old or old.endswith(newline * 2) else "\n" if old.endswith("\n") else "\n\n"
        encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
        file.write((gap + markdown(memory)).replace("\n", newline).encode(encoding))
        file.flush()
        memories.change(db, memory, promoted_to=name)
    return name
