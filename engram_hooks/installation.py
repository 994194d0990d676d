"""Where this package is installed, and how a hook reaches its third-party libraries."""

import os
import sys
import zlib
from functools import cache

OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # that holds this package


@cache
def allow_libraries() -> None:
    """Hooks start without `site`, which takes a tenth of their time. The few that need a library call this first."""
    if sys.flags.no_site:
        import site

        site.main()


def is_from_an_upgrade(fault: Exception) -> bool:
    """Whether a module of ours, or a name in one, is missing. That is how an upgrade shows in a running process."""
    if isinstance(fault, ImportError):
        return (fault.name or "").startswith("engram_hooks")
    return isinstance(fault, AttributeError) and str(fault).startswith("module 'engram_hooks")


def requirements(checkout: str = OUR_FOLDER) -> str:
    """What stands between the brackets of `dependencies` in `pyproject.toml`."""
    with open(os.path.join(checkout, "pyproject.toml"), encoding="utf-8") as file:
        return file.read().partition("\ndependencies = [")[2].partition("]\n")[0]


def libraries_folder(runtime: str, checkout: str = OUR_FOLDER) -> str:
    """One for each Python and each list of requirements."""
    checksum = zlib.crc32(requirements(checkout).encode())
    return os.path.join(runtime, f"libs-{sys.implementation.cache_tag}-{checksum:08x}")
