"""Running from a bare checkout, as the plugin and the scripts in `hooks/` do.

The code runs where it lies. Its dependencies are fetched once, by a detached process, into a
folder of their own. A tool call or a command waits for that. A hook that needs them says so and
steps aside, and the transcript has what it missed.
"""

import os
import sys
import time
import zlib
from contextlib import suppress

from engram_hooks.errors import EngramError, Fetching
from engram_hooks.files import remove, write_atomically
from engram_hooks.names import HOOKS

_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_MODULES = ("click", "jsonschema", "markdown_it", "sqlite_utils", "tomlkit")
_RETRY_AFTER = 600
_FETCH_TIMEOUT = _RETRY_AFTER - 60
_POLL_EVERY = 0.1
_OTHERS_WAIT = 45  # seconds, for a tool call or a command


def _requirements(root: str = _ROOT) -> str:
    with open(os.path.join(root, "pyproject.toml"), encoding="utf-8") as file:
        return file.read().partition("\ndependencies = [")[2].partition("]\n")[0]


def libraries_folder(runtime: str, root: str = _ROOT) -> str:
    """One for each Python and each list of requirements."""
    checksum = zlib.crc32(_requirements(root).encode())
    return os.path.join(runtime, f"libs-{sys.implementation.cache_tag}-{checksum:08x}")


class _FetchingFinder:
    """An import finder that is asked only when a dependency is not there yet."""

    def __init__(self, runtime: str, patience: float) -> None:
        self.runtime, self.patience = runtime, patience

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in _MODULES:
            return None
        libraries, deadline = libraries_folder(self.runtime), time.monotonic() + self.patience
        _start_fetch(self.runtime)
        while not os.path.isdir(libraries):
            with suppress(FileNotFoundError), open(f"{libraries}.failed", encoding="utf-8") as file:
                raise EngramError(
                    f"Could not fetch the dependencies ({file.read()}). Check the network and that this Python "
                    f"has pip; it tries again in ten minutes. The log is {libraries}.log"
                )
            if time.monotonic() >= deadline:
                raise Fetching("Fetching its dependencies in the background, once. This session will be remembered.")
            time.sleep(_POLL_EVERY)
        from importlib.machinery import PathFinder

        sys.path_importer_cache.pop(libraries, None)
        return PathFinder.find_spec(name, [libraries])


def main() -> None:
    """Arguments: the folder for dependencies, then the command."""
    runtime = sys.argv.pop(1)
    command, *arguments = sys.argv[1:] or [""]
    libraries = libraries_folder(runtime)
    if command == "--fetch":
        _fetch(libraries)
        return
    sys.path.insert(sys.path.index(_ROOT) + 1, libraries)
    if not os.path.isdir(libraries):
        patience = 0 if command in HOOKS else _OTHERS_WAIT
        sys.meta_path.append(_FetchingFinder(runtime, patience))  # type: ignore[arg-type]
        if os.environ.get("CLAUDE_PLUGIN_DATA") and command == "session-start":
            with suppress(OSError):  # said when a dependency is needed
                _start_fetch(runtime)
    if command == "mcp":
        from engram_hooks.mcp import server

        server.serve(standing_by=arguments == ["--unless-installed"] and _is_installed())
        return
    from engram_hooks import __main__

    try:
        __main__.main()
    except EngramError as error:  # from importing a dependency, before the command line can catch it
        sys.exit(f"engram-hook: {error}")


def _is_installed() -> bool:
    """Whether `install` has registered a server that works. Two would give the model every tool twice."""
    from engram_hooks.hosts.claude import environment
    from engram_hooks.hosts.claude.setup import installer
    from engram_hooks.hosts.reports import Folders
    from engram_hooks.project import git

    folder = environment.project_folder() or os.getcwd()
    return installer.has_server(Folders(current=folder, repository=git.main_root(git.discover(folder))))


def _start_fetch(runtime: str) -> None:
    import subprocess

    libraries = libraries_folder(runtime)
    os.makedirs(runtime, mode=0o700, exist_ok=True)
    with suppress(FileNotFoundError):
        if time.time() - os.path.getmtime(f"{libraries}.log") > _RETRY_AFTER:
            os.remove(f"{libraries}.log")
    # The log doubles as the lock.
    with suppress(FileExistsError), open(f"{libraries}.log", "xb") as log:
        remove(f"{libraries}.failed")
        code = f"import sys; sys.path.append({_ROOT!r}); from engram_hooks.bootstrap import main; main()"
        command = [sys.executable, "-I", "-c", code, runtime, "--fetch"]
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=runtime, start_new_session=True)


def _fetch(libraries: str) -> None:
    import json
    import shutil
    import subprocess
    import sysconfig
    import tempfile

    wanted = json.loads(f"[{_requirements().strip().rstrip(',')}]")
    try:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(libraries)) as scratch:
            if uv := shutil.which("uv"):
                install = [uv, "pip", "install", "--compile-bytecode", "--python", sys.executable]
            else:
                # A throwaway environment supplies pip, whether or not this Python has it.
                subprocess.run([sys.executable, "-I", "-m", "venv", scratch], check=True)
                python = os.path.join(sysconfig.get_path("scripts", "venv", vars={"base": scratch}), "python")
                install = [python, "-I", "-m", "pip", "install", "--retries", "2"]
            aside = os.path.join(scratch, "libs")
            subprocess.run([*install, "--target", aside, *wanted], check=True, timeout=_FETCH_TIMEOUT)
            os.rename(aside, libraries)
    except (OSError, subprocess.SubprocessError) as error:
        print(error)
        if "'venv'" in str(error):
            reason = "python -m venv failed"
        else:
            reason = "the installer failed"
        write_atomically(f"{libraries}.failed", reason.encode())
