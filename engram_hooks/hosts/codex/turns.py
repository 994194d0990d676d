"""What kind of turn Codex is in. Its payloads are the same for a script, a person and plan mode."""

import mmap

from engram_hooks.hosts.json_lines import first_record, inner, parsed, string
from engram_hooks.values import Json


def latest_start(transcript: str) -> Json:
    """The last `task_started`. Quotes inside JSON strings are escaped, so the search can only match structure."""
    try:
        with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            place = data.rfind(b'"task_started"')
            if place < 0:
                return {}
            data.seek(data.rfind(b"\n", 0, place) + 1)
            return inner(parsed(data.readline()), "payload")
    except (OSError, ValueError):  # an empty file cannot be mapped
        return {}


def began_scripted(about: Json) -> bool:
    """From `session_meta`. A person's thread has the source `cli` or `vscode`."""
    return about.get("source") in ("exec", "mcp")


def is_scripted(start: Json, otherwise: bool) -> bool:
    """A script can resume a person's thread, and a person a script's."""
    trigger = string(start.get("turn_attribution"), "turn_trigger")
    return {"exec": True, "user": False}.get(trigger, otherwise)


def is_attended(transcript: str, start: Json) -> bool:
    """A run with no transcript is `codex exec --ephemeral`."""
    about = inner(first_record(transcript), "payload")
    return bool(about) and not is_scripted(start, otherwise=began_scripted(about))


def is_planning(start: Json) -> bool:
    return start.get("collaboration_mode_kind") == "plan"
