"""Where Codex keeps transcripts: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`, until it archives one.

A rewind leaves the file as it is and goes on in a new one, `rollout-TIME-THREAD_PART.jsonl`. So a
transcript is a series of parts, and is known by its latest. A subagent is a thread of its own.

It also has what Codex calls our server and tools.
"""

import os
import time
from collections.abc import Iterator

from engram_hooks.files import Json, listing
from engram_hooks.hosts import json_lines
from engram_hooks.hosts.codex import turns
from engram_hooks.hosts.json_lines import COMPRESSED
from engram_hooks.names import SERVER

HOST = "codex"
SERVER_SPELLINGS = (SERVER, SERVER.replace("-", "_"))  # as it is configured, and as hooks and the model see it
TOOL_MATCHER = f"mcp__({'|'.join(SERVER_SPELLINGS)})__mem_.*"

_BEFORE_THE_THREAD = len("rollout-2026-01-01T00-00-00-")
_MOST_SEARCHED = 200  # later transcripts, for a session's subagents
_SPAWNED_WITHIN = 2 * 3600  # seconds after the parent's last write: by another subagent, or as clocks change
_HEAD = 1000  # bytes of the first line, which name the session


def own_tool(name: str) -> str:
    """`mem_save` for our `mcp__..._mem_save`; empty for any other tool."""
    server, _, tool = name.removeprefix("mcp__").rpartition("__")
    return tool if server in SERVER_SPELLINGS else ""


def in_home(*parts: str) -> str:
    home = os.environ.get("CODEX_HOME") or os.path.join("~", ".codex")
    return os.path.join(os.path.abspath(os.path.expanduser(home)), *parts)


def _ids(path: str) -> str:
    return os.path.basename(path)[_BEFORE_THE_THREAD:].partition(".jsonl")[0]


def thread_id(path: str) -> str:
    return _ids(path).partition("_")[0]


def part_id(path: str) -> str:
    """Empty for the first part. The ids of later parts sort by time, even when the clocks go back."""
    return _ids(path).partition("_")[2]


def _home(transcript: str) -> str:
    """The folder that holds `sessions`, which need not be this process's CODEX_HOME."""
    folder = os.path.dirname(transcript)
    if os.path.basename(folder) == "archived_sessions":
        return os.path.dirname(folder)
    return os.path.normpath(os.path.join(folder, "../../../.."))  # from sessions/YYYY/MM/DD


def locate(transcript: str) -> str:
    """The transcript, even if Codex has archived or compressed it. Empty if there is none."""
    if not transcript:
        return ""
    archived = os.path.join(_home(transcript), "archived_sessions", os.path.basename(transcript))
    return next(filter(os.path.isfile, [transcript, archived, transcript + COMPRESSED, archived + COMPRESSED]), "")


def _rollouts(folder: str) -> list[str]:
    found = (path for path in listing(folder) if os.path.basename(path).startswith("rollout-"))
    return [path for path in found if path.removesuffix(COMPRESSED).endswith(".jsonl")]


def _days(home: str) -> Iterator[str]:
    for year in listing(os.path.join(home, "sessions")):
        for month in listing(year):
            yield from listing(month)


def _every(home: str) -> list[str]:
    """Oldest first."""
    folders = [*_days(home), os.path.join(home, "archived_sessions")]
    return sorted((path for folder in folders for path in _rollouts(folder)), key=os.path.basename)


def parts(transcript: str) -> list[str]:
    """Oldest first, and ending with the given part."""
    thread, part = thread_id(transcript), part_id(transcript)
    if not part:
        return [transcript]
    earlier = (path for path in _every(_home(transcript)) if thread_id(path) == thread and part_id(path) < part)
    return [*sorted(earlier, key=part_id), transcript]


def place_of(transcript: str, text: str) -> Json:
    for path in parts(transcript):
        if place := json_lines.place_of(path, text):
            return place | {"part": part_id(path)}
    return {}


def text_at(transcript: str, place: Json) -> str:
    return next((json_lines.text_at(path, place) for path in parts(transcript) if part_id(path) == place["part"]), "")


def subagent_transcripts(transcript: str) -> list[str]:
    """Looked for among the transcripts that began between this one's start and its last write."""
    try:
        until = time.strftime("%Y-%m-%dT%H-%M-%S", time.localtime(os.path.getmtime(transcript) + _SPAWNED_WITHIN))
    except OSError:
        return []
    since, thread = _began(parts(transcript)[0]), thread_id(transcript)
    days = (day for day in _days(_home(transcript)) if since.partition("T")[0] <= _date(day) <= until)
    later = [path for day in days for path in _rollouts(day) if since <= _began(path) <= until]
    return [path for path in later[-_MOST_SEARCHED:] if thread_id(path) != thread and _is_subagent_of(path, thread)]


def _began(path: str) -> str:
    """The local time in its name, which sorts as text."""
    return os.path.basename(path)[:_BEFORE_THE_THREAD].removeprefix("rollout-").removesuffix("-")


def _date(day_folder: str) -> str:
    return "-".join(day_folder.split(os.sep)[-3:])


def _is_subagent_of(path: str, thread: str) -> bool:
    try:
        with open(path, "rb") as file:
            if not path.endswith(COMPRESSED) and thread.encode() not in file.read(_HEAD):
                return False
    except OSError:
        return False
    about = turns.about_the_thread(path)
    return turns.is_subagent(about) and thread in turns.ancestors(about)


def past_sessions() -> dict[str, list[str]]:
    parts_of: dict[str, list[str]] = {}
    for path in _every(in_home()):
        about = turns.about_the_thread(path)
        if not (turns.is_subagent(about) or turns.is_side_chat(about)):
            parts_of.setdefault(thread_id(path), []).append(path)
    return {thread: [max(paths, key=part_id)] for thread, paths in parts_of.items()}
