"""The command that reopens a session. The client looks for it under the folder in which it is started."""

import os
import re
import shlex

from engram_hooks.hosts import shell_lines
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.json_lines import latest_with, records, string


def command(transcript: str, session_id: str) -> str:
    words = shlex.join(["claude", "--resume", session_id])
    settings = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    if os.path.realpath(settings) != os.path.realpath(environment.default_config_folder()):
        words = f"CLAUDE_CONFIG_DIR={shlex.quote(settings)} {words}"
    return shell_lines.in_folder(words, _folder_of(transcript))


def _folder_of(transcript: str) -> str:
    """Where the session began, unless a worktree or the person's /cd has moved it. Its folder's name says which."""
    first = next(filter(None, (string(record, "cwd") for record in records(transcript))), "")
    name = os.path.basename(os.path.dirname(transcript))
    if _as_a_name(first) == name:
        return first
    later = (string(record, "cwd") for record in latest_with(transcript, b'"cwd":'))
    return next((folder for folder in later if _as_a_name(folder) == name), first)


def _as_a_name(folder: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", folder)
