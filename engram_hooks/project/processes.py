"""Telling whether a session's host is still running."""

import os
import sys

from engram_hooks.store.sessions import Session

_STATE, _START_TIME = 0, 19  # places in /proc/PID/stat, after the program's name


def identify(pid: int) -> str:
    """A name for the living process. Where the system tells, it has the start time, since a pid gets reused."""
    if not pid or sys.platform == "win32":  # there, signal 0 would interrupt the process
        return ""
    try:
        if sys.platform != "linux":
            os.kill(pid, 0)
            return str(pid)
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
    except (OSError, OverflowError):
        return ""
    if fields[_STATE] in "ZX":
        return ""
    return f"{pid}:{fields[_START_TIME]}"


def is_alive(session: Session) -> bool:
    return not session.ending and bool(session.process) and identify(_pid(session.process)) == session.process


def _pid(process: str) -> int:
    return int(process.partition(":")[0])
