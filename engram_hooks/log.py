"""A size-capped log of hook runs, one JSON object a line. It needs no database, and holds no stored text."""

import json
import os
import time
import zlib
from contextlib import suppress

from engram_hooks.errors import EngramError
from engram_hooks.files import Json, private_folder, private_opener

_CAP = 256 * 1024  # for each of two files
_LONGEST_ERROR = 1000
_FRAMES = 12


def path(home: str) -> str:
    return os.path.join(home, "hooks.log")


def append(home: str, **entry: object) -> None:
    """Best effort: a fault that stops this has been told to the user already."""
    with suppress(OSError):
        private_folder(home)
        with open(path(home), "ab", buffering=0, opener=private_opener) as file:
            file.write(json.dumps({"at": round(time.time(), ndigits=3), **entry}).encode() + b"\n")
            full = file.tell() > _CAP
        if full:
            os.replace(path(home), path(home) + ".1")


def session_mark(session_id: str) -> str:
    """Enough to tell whether a known session had a run, and too little to name one that was forgotten."""
    return f"{zlib.crc32(session_id.encode(errors='replace')):08x}"


def milliseconds_since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)


def describe(fault: BaseException, patterns: list[str]) -> Json:
    """A fault's entry. An unexpected one gives its type and frames only, since its message could quote anything."""
    import traceback  # only a fault pays for these

    from engram_hooks.privacy.redaction import redact

    if isinstance(fault, EngramError | OSError):
        return {"error": redact(str(fault), patterns)[:_LONGEST_ERROR]}
    frames = "".join(traceback.format_tb(fault.__traceback__)[-_FRAMES:])
    return {"error": f"Unexpected {type(fault).__name__}.", "traceback": redact(frames, patterns)}


def read(home: str) -> list[Json]:
    """Oldest first. A line that a crash tore is skipped."""
    entries = []
    for name in (path(home) + ".1", path(home)):
        with suppress(FileNotFoundError), open(name, "rb") as file:
            for line in file:
                with suppress(ValueError):
                    entries.append(json.loads(line))
    return [entry for entry in entries if isinstance(entry, dict) and {"at", "event", "outcome", "ms"} <= entry.keys()]
