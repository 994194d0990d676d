"""Where Claude Code keeps its own memory. We never write there."""

import os
from contextlib import suppress
from functools import lru_cache

from engram_hooks import config
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, listing, parse_json
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.json_lines import inner

_LONGEST_NAME = 200
_SWITCH = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"


def holds(path: str, cwd: str) -> bool:
    """Whether the file is the client's `MEMORY.md`, or one beside it. `cwd` is where the session was."""
    if environment.is_in(path, "projects"):
        return True
    folder = _chosen_folder(cwd) if path.endswith(".md") else ""
    return bool(folder) and os.path.normpath(path).startswith(os.path.join(folder, ""))


def index(folder: str, repository: str) -> str:
    """Where `MEMORY.md` is, if there is one. All of a repository's work trees share it. Empty if it is turned off."""
    switch = _setting(_SWITCH, folder, table="env") or os.environ.get(_SWITCH, "")
    if config.is_true(str(switch)) or _setting("autoMemoryEnabled", folder) is False:
        return ""
    own = _chosen_folder(folder) or os.path.join(_project_folder(repository or folder), "memory")
    return os.path.join(own, "MEMORY.md")


def _project_folder(root: str) -> str:
    projects = os.path.join(environment.config_folder(), "projects")
    name = environment.as_a_folder_name(root)
    if len(name) <= _LONGEST_NAME:
        return os.path.join(projects, name)
    # It cuts a longer name, and adds a hash of its own.
    cut = [path for path in listing(projects) if os.path.basename(path).startswith(f"{name[:_LONGEST_NAME]}-")]
    return cut[0] if len(cut) == 1 else os.path.join(projects, name)


def _chosen_folder(folder: str) -> str:
    """`autoMemoryDirectory`. Empty if it is not set."""
    chosen = _setting("autoMemoryDirectory", folder)
    if isinstance(chosen, str) and os.path.isabs(os.path.expanduser(chosen)):
        return os.path.normpath(os.path.expanduser(chosen))
    return ""


def _setting(name: str, folder: str, table: str = "") -> object:
    """From the nearest settings at or above the folder, or else the person's."""
    files = []
    while os.path.isabs(folder) and folder != os.path.dirname(folder):
        files += [os.path.join(folder, ".claude", file) for file in ("settings.local.json", "settings.json")]
        folder = os.path.dirname(folder)
        if folder == os.path.expanduser("~"):  # whose .claude is not a project's
            break
    files.append(os.path.join(environment.config_folder(), "settings.json"))
    every = (_settings(file, os.path.getmtime(file)) for file in files if os.path.isfile(file))
    tables = (inner(settings, table) if table else settings for settings in every)
    return next((each[name] for each in tables if name in each), None)


@lru_cache(maxsize=16)
def _settings(file: str, modified_at: float) -> Json:
    with suppress(OSError, InvalidInput), open(file, "rb") as opened:  # the client reports a broken file itself
        settings = parse_json(opened.read(), file)
        if isinstance(settings, dict):
            return settings
    return {}
