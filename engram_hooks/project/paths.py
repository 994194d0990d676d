"""One spelling for each path, on systems where a folder has several.

Windows and macOS ignore case in names, macOS also ignores how an accent is composed, and its `/tmp` is a link.
"""

import os
import unicodedata
from functools import lru_cache


def real(path: str) -> str:
    """As the file system spells it. `realpath` alone does that on Windows, but on macOS it only follows links."""
    path = os.path.realpath(path)
    return _as_listed(path) if _ignores_case(path) else path


def holds_home(folder: str) -> bool:
    """Whether it is the home folder, or above it. Not all that is below such a folder belongs together."""
    return os.path.join(_real_home(os.path.expanduser("~")), "").startswith(os.path.join(folder, ""))


@lru_cache(maxsize=1)
def _real_home(home: str) -> str:
    return real(home)


def _ignores_case(path: str) -> bool:
    parent, name = os.path.split(path)
    if name.swapcase() == name or not os.path.lexists(path):
        return parent != path and _ignores_case(parent)
    return os.name != "nt" and os.path.lexists(os.path.join(parent, name.swapcase()))


@lru_cache(maxsize=256)
def _as_listed(path: str) -> str:
    parent, name = os.path.split(path)
    if parent == path:
        return path
    parent = _as_listed(parent)
    try:
        names = os.listdir(parent)
    except OSError:
        names = []
    if name not in names:
        name = next((each for each in names if _caseless(each) == _caseless(name)), name)
    return os.path.join(parent, name)


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def with_slashes(path: str) -> str:
    """For comparing paths as text, even those of another machine. VS Code spells the drive in lower case."""
    path = path.replace("\\", "/")
    if path[1:3] == ":/":
        return path[0].upper() + path[1:]
    return path
