"""Where Claude Code keeps transcripts."""

import os

from engram_hooks.files import listing
from engram_hooks.hosts.claude import environment


def locate(path: str) -> str:
    """The transcript, even if `EnterWorktree` has moved it to a sibling folder. Empty if there is none."""
    if os.path.isfile(path):
        return path
    folder, name = os.path.split(path)
    if os.path.basename(os.path.dirname(folder)) != "projects":
        return ""
    moved = (os.path.join(sibling, name) for sibling in listing(os.path.dirname(folder)))
    return next(filter(os.path.isfile, moved), "")


def of_subagents(path: str) -> list[str]:
    folder = os.path.join(os.path.splitext(path)[0], "subagents")
    return [os.path.join(top, name) for top, _, found in os.walk(folder) for name in found if name.endswith(".jsonl")]


def every() -> list[str]:
    """Every session's transcript that the client still has, oldest first."""
    paths = (
        path for folder in listing(os.path.join(environment.config_folder(), "projects")) for path in listing(folder)
    )
    found = (path for path in paths if path.endswith(".jsonl") and os.path.isfile(path))
    return sorted(found, key=os.path.getmtime)


def session_id(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")
