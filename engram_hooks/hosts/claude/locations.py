"""Where Claude Code keeps transcripts and worktrees."""

import os

from engram_hooks.files import listing
from engram_hooks.hosts.claude import environment


def locate(transcript: str) -> str:
    """The transcript, even if `EnterWorktree` has moved it to a sibling folder. Empty if there is none."""
    if os.path.isfile(transcript):
        return transcript
    folder, name = os.path.split(transcript)
    if os.path.basename(os.path.dirname(folder)) != "projects":
        return ""
    moved = (os.path.join(sibling, name) for sibling in listing(os.path.dirname(folder)))
    return next(filter(os.path.isfile, moved), "")


def subagent_transcripts(transcript: str) -> list[str]:
    folder = os.path.join(os.path.splitext(transcript)[0], "subagents")
    return [os.path.join(top, name) for top, _, found in os.walk(folder) for name in found if name.endswith(".jsonl")]


def without_worktree(path: str) -> str:
    repository, found, inside = path.partition("/.claude/worktrees/")
    if not found:
        return path
    return f"{repository}/{inside.partition('/')[2]}".rstrip("/")


def is_plan(path: str) -> bool:
    return is_in(path, "plans")


def is_in(path: str, folder: str) -> bool:
    """Whether the path is in this folder of the client's, here or on the machine that wrote the transcript."""
    path = path.replace("\\", "/")
    parent, found, _ = path.partition(f"/{folder}/")
    if not found or os.path.basename(parent).startswith(".claude"):
        return bool(found)
    return path.startswith(os.path.join(environment.config_folder(), folder, "").replace("\\", "/"))
