"""Where Codex keeps transcripts: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`, until it archives one.

A rewind leaves the file as it is and goes on in a new one, `rollout-TIME-THREAD_PART.jsonl`. So a
transcript is a series of parts, and is known by its latest. A subagent is a thread of its own.
"""

import os
import time
from collections.abc import Iterator

from engram_hooks.files import listing
from engram_hooks.hosts.codex import names
from engram_hooks.hosts.json_lines import first_record, inner, string
from engram_hooks.protocol.text import DAY

_BEFORE_THE_THREAD = len("rollout-2026-01-01T00-00-00-")
_MOST_SEARCHED = 200  # later transcripts, for a session's subagents
_HEAD = 1000  # bytes of the first line, which name the session


def thread_id(path: str) -> str:
    return os.path.basename(path)[_BEFORE_THE_THREAD:].removesuffix(".jsonl").partition("_")[0]


def _home(transcript: str) -> str:
    """The folder that holds `sessions`, which need not be this process's CODEX_HOME."""
    folder = os.path.dirname(transcript)
    if os.path.basename(folder) == "archived_sessions":
        return os.path.dirname(folder)
    return os.path.normpath(os.path.join(folder, *[os.pardir] * len(("sessions", "YYYY", "MM", "DD"))))


def locate(transcript: str) -> str:
    """The transcript, even if Codex has archived it. Empty if there is none."""
    if not transcript:
        return ""
    archived = os.path.join(_home(transcript), "archived_sessions", os.path.basename(transcript))
    return next(filter(os.path.isfile, [transcript, archived]), "")


def _rollouts(folder: str) -> list[str]:
    return [
        path for path in listing(folder) if os.path.basename(path).startswith("rollout-") and path.endswith(".jsonl")
    ]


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
    name, thread = os.path.basename(transcript), thread_id(transcript)
    if f"{thread}_" not in name:
        return [transcript]
    earlier = (path for path in _every(_home(transcript)) if os.path.basename(path) < name)
    return [*(path for path in earlier if thread_id(path) == thread), transcript]


def subagent_transcripts(transcript: str) -> list[str]:
    """Looked for among the transcripts that began between this one's start and its last write."""
    try:
        until = time.strftime("rollout-%Y-%m-%d", time.localtime(os.path.getmtime(transcript) + 2 * DAY))
    except OSError:
        return []
    since, thread = os.path.basename(transcript)[:_BEFORE_THE_THREAD], thread_id(transcript)
    days = (day for day in _days(_home(transcript)) if since[: len(until)] <= _opening_of(day) < until)
    later = [path for day in days for path in _rollouts(day) if os.path.basename(path) >= since]
    return [path for path in later[-_MOST_SEARCHED:] if thread_id(path) != thread and _is_subagent_of(path, thread)]


def _opening_of(day: str) -> str:
    """How the names in a day's folder begin."""
    return "-".join(["rollout", *day.split(os.sep)[-3:]])


def _is_subagent_of(path: str, thread: str) -> bool:
    try:
        with open(path, "rb") as file:
            return thread.encode() in file.read(_HEAD) and _parent_session(path) == thread
    except OSError:
        return False


def _parent_session(path: str) -> str:
    """Empty for a thread that a person or a script started."""
    about = inner(first_record(path), "payload")
    if not isinstance(about.get("source"), dict):
        return ""
    return string(about, "session_id") or string(about, "parent_thread_id") or "unknown"


def past_sessions() -> dict[str, list[str]]:
    return {thread_id(path): [path] for path in _every(names.in_home()) if not _parent_session(path)}
