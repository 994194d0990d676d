"""The `claude` command itself."""

import re
import shutil
import subprocess

OLDEST = (2, 1, 163)


def version() -> tuple[int, ...] | None:
    """None when the client is not on PATH, or does not say."""
    try:
        command = [shutil.which("claude") or "claude", "--version"]
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", output)
    return tuple(map(int, found.groups())) if found else None


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def complaint(version: tuple[int, ...] | None) -> str:
    if version and version < OLDEST:
        return (
            f"Claude Code {dotted(version)} is older than {dotted(OLDEST)}, the oldest supported. Run `claude update`."
        )
    return ""
