"""Where Claude Code keeps its own memory. We never write there."""

import os
from contextlib import suppress
from functools import lru_cache

from engram_hooks.errors import InvalidInput
from engram_hooks.files import parse_json
from engram_hooks.hosts.claude import environment, locations


def holds(path: str, cwd: str) -> bool:
    """Whether the file is the client's `MEMORY.md`, or one beside it. `cwd` is where the session was."""
    if locations.is_in(path, "projects"):
        return True
    folder = chosen_folder(cwd) if path.endswith(".md") else ""
    return bool(folder) and os.path.normpath(path).startswith(os.path.join(folder, ""))


def chosen_folder(folder: str) -> str:
    """`autoMemoryDirectory`, from the nearest settings at or above the folder, or else the person's. Empty if unset."""
    files = []
    while os.path.isabs(folder) and folder != os.path.dirname(folder):
        files += [os.path.join(folder, ".claude", name) for name in ("settings.local.json", "settings.json")]
        folder = os.path.dirname(folder)
    files.append(os.path.join(environment.config_folder(), "settings.json"))
    return next(filter(None, (_setting(file, os.path.getmtime(file)) for file in files if os.path.isfile(file))), "")


@lru_cache(maxsize=16)
def _setting(file: str, modified_at: float) -> str:
    with suppress(OSError, InvalidInput), open(file, "rb") as opened:  # the client reports a broken file itself
        settings = parse_json(opened.read(), file)
        chosen = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
        if isinstance(chosen, str) and os.path.isabs(os.path.expanduser(chosen)):
            return os.path.normpath(os.path.expanduser(chosen))
    return ""
