"""Fetching a checkout's dependencies, once, in a detached process.

A tool call or a command waits for that. A hook that needs them says so and steps aside, and the
transcript has what it missed.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder

from engram_hooks import installation
from engram_hooks.errors import EngramError, Fetching
from engram_hooks.files import remove, write_atomically
from engram_hooks.installation import OUR_FOLDER
from engram_hooks.names import HOOKS

_MODULES = ("click", "jsonschema", "markdown_it", "sqlite_utils", "tomlkit", "zstandard")
_RETRY_AFTER = 600
_FETCH_TIMEOUT = _RETRY_AFTER - 60
_POLL_EVERY = 0.1
_OTHERS_WAIT = 45  # seconds, for a tool call or a command
_FETCH = (
    "import sys; sys.path.append(sys.argv[1]); from engram_hooks.bootstrap.fetching import fetch; fetch(sys.argv[2])"
)


def when_needed(libraries: str, command: str) -> None:
    """Have the first import of a dependency start the fetch. The plugin starts it with the session."""
    timeout = 0 if command in HOOKS else _OTHERS_WAIT
    sys.meta_path.append(_FetchingFinder(libraries, timeout))
    if os.environ.get("CLAUDE_PLUGIN_DATA") and command == "session-start":
        with suppress(OSError):  # said when a dependency is needed
            _start(libraries)


class _FetchingFinder:
    """An import finder that is asked only when a dependency is not there yet."""

    def __init__(self, libraries: str, timeout: float) -> None:
        self.libraries, self.timeout = libraries, timeout

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in _MODULES:
            return None
        libraries, deadline = self.libraries, time.monotonic() + self.timeout
        _start(libraries)
        while not os.path.isdir(libraries):
            with suppress(FileNotFoundError), open(f"{libraries}.failed", encoding="utf-8") as file:
                raise EngramError(
                    f"Could not fetch the dependencies ({file.read()}). Check the network and that this Python "
                    f"has pip; it tries again in ten minutes. The log is {libraries}.log"
                )
            if time.monotonic() >= deadline:
                raise Fetching("Fetching its dependencies in the background, once. This session will be remembered.")
            time.sleep(_POLL_EVERY)
        sys.path_importer_cache.pop(libraries, None)
        return PathFinder.find_spec(name, [libraries])


def _start(libraries: str) -> None:
    runtime = os.path.dirname(libraries)
    os.makedirs(runtime, mode=0o700, exist_ok=True)
    with suppress(FileNotFoundError):
        if time.time() - os.path.getmtime(f"{libraries}.log") > _RETRY_AFTER:
            os.remove(f"{libraries}.log")
    # The log doubles as the lock.
    with suppress(FileExistsError), open(f"{libraries}.log", "xb") as log:
        remove(f"{libraries}.failed")
        command = [sys.executable, "-I", "-c", _FETCH, OUR_FOLDER, libraries]
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=runtime, start_new_session=True)


def fetch(libraries: str) -> None:
    """In the detached process, whose output is the log."""
    wanted = json.loads(f"[{installation.requirements().strip().rstrip(',')}]")
    attempt = "python -m venv"
    try:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(libraries)) as scratch:
            install = _installer(scratch)
            attempt, aside = "the installer", os.path.join(scratch, "libs")
            subprocess.run([*install, "--target", aside, *wanted], check=True, timeout=_FETCH_TIMEOUT)
            os.rename(aside, libraries)
    except (OSError, subprocess.SubprocessError) as error:
        print(error)
        write_atomically(f"{libraries}.failed", f"{attempt} failed".encode())


def _installer(scratch: str) -> list[str]:
    """Without uv, a throwaway environment supplies pip, whether or not this Python has it."""
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--compile-bytecode", "--python", sys.executable]
    subprocess.run([sys.executable, "-I", "-m", "venv", scratch], check=True)
    python = os.path.join(sysconfig.get_path("scripts", "venv", vars={"base": scratch}), "python")
    return [python, "-I", "-m", "pip", "install", "--retries", "2"]
