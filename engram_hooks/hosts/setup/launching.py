"""The commands that start our hooks and server on this machine."""

import os
import shlex
import shutil
import site
import subprocess
import sys
import sysconfig
from functools import cache

from engram_hooks import installation
from engram_hooks.errors import EngramError

NO_SHELL = "needs `sh`, which was not found. On Windows it comes with Git for Windows"
# The package's folder is the first argument. It moves when the environment is rebuilt for a newer Python,
# and then `site` finds the new one.
_START = (
    "import os, sys; folder = sys.argv.pop(1); sys.path.append(folder); "
    'os.path.isdir(folder) or __import__("site").main(); from engram_hooks.__main__ import main; main()'
)


def python_command() -> list[str]:
    """Isolated from the project's files and environment. With the package gone it exits 1, which blocks nothing."""
    return [sys.executable, "-EP" if _is_in_user_site() else "-I", "-m", "engram_hooks"]


def _is_in_user_site() -> bool:
    folder = site.getusersitepackages()
    if not (site.ENABLE_USER_SITE and os.path.isdir(folder)):
        return False
    return any("engram_hooks" in name for name in os.listdir(folder))


def hook_command() -> list[str]:
    """With `-S`, since `site` and `-m` together take a tenth of a hook's time."""
    program, isolation, *_ = python_command()
    return [program, isolation, "-S", "-c", _START, _installed_folder() or installation.OUR_FOLDER]


@cache
def _installed_folder() -> str:
    """Of the copy that `python_command` runs, which need not be this copy. Empty if this Python has none."""
    program, isolation, *_ = python_command()
    code = "import os, sys, engram_hooks as e; sys.stdout.buffer.write(os.fsencode(os.path.dirname(e.__path__[0])))"
    return os.fsdecode(subprocess.run([program, isolation, "-c", code], capture_output=True, check=False).stdout)


def this_copy_command() -> list[str]:
    """Not for wiring. It works for the plugin's copy too, which no Python has installed."""
    code = f"import sys; sys.path[:] = {sys.path!a}; from engram_hooks.__main__ import main; main()"
    return [sys.executable, "-I", "-c", code]


def windows_program() -> str:
    """Not Python itself: started by a host that drops the arguments, it would take the payload for code."""
    scheme = sysconfig.get_preferred_scheme("user" if _is_in_user_site() else "prefix")
    return os.path.join(sysconfig.get_path("scripts", scheme), "engram-hook.exe")


def require_installed() -> None:
    """The plugin's copy runs from a folder that moves with each update, so nothing may be wired to it."""
    if not _installed_folder():
        raise EngramError(
            "This copy runs from the plugin or from a clone, and cannot be wired. The plugin needs no `install` "
            "while it is enabled. For another scope or another agent, "
            f"first install the command: pipx install {shlex.quote(installation.OUR_FOLDER)}"
        )
    if sys.platform == "win32" and not os.path.isfile(windows_program()):
        raise EngramError(f"The hooks need {windows_program()}, which is missing. Install the package again.")


def shell() -> str | None:
    """The `sh` that runs a hook's command line. Git for Windows has one, which is seldom on PATH."""
    if sys.platform != "win32":
        return shutil.which("sh") or shutil.which("sh", path=os.defpath)
    git = shutil.which("git")
    beside_git = os.path.join(os.path.dirname(os.path.dirname(git)), "bin") if git else ""
    return shutil.which("sh") or shutil.which("sh", path=beside_git)
