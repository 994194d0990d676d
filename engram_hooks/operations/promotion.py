"""Moving lasting knowledge out of memory and into a versioned file. Only a person does this."""

import json
import os
import time

from engram_hooks import config
from engram_hooks.errors import InvalidInput
from engram_hooks.files import PRIVATE, decode, mode_of, write_atomically
from engram_hooks.project import git
from engram_hooks.store import memories
from engram_hooks.store.connection import connect
from engram_hooks.store.memories import Memory


def preview(id: int) -> str:
    with connect(config.load()) as db:
        return _markdown(memories.get(db, id))


def _markdown(memory: Memory) -> str:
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
    if git.ignores(checkout, path):
        return f"{path} is ignored by git, so it is not versioned."
    return ""


def promote(id: int, path: str) -> str:
    """Append the memory to the file, in the file's encoding and line endings. Returns the name it now points to."""
    target = os.path.realpath(path)
    checkout = git.discover(os.path.dirname(target))
    name = target
    if checkout.git_dir:
        name = os.path.relpath(target, checkout.root).replace(os.sep, "/")
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with connect(config.load()) as db, db.write():
        memory = memories.get(db, id)
        _append(target, _markdown(memory))
        memories.change(db, memory, promoted_to=name)
    return name


def _append(path: str, text: str) -> None:
    with open(path, "a+b") as file:  # creates it, with the usual permissions
        file.seek(0)
        data = file.read()
    old = decode(data, path)
    newline = "\r\n" if "\r\n" in old else "\n"
    while old and not old.endswith(newline * 2):
        old += newline
    new = old + text.replace("\n", newline)
    write_atomically(path, new.encode(json.detect_encoding(data)), mode=mode_of(path, default=PRIVATE))
