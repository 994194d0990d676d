"""The checkout's dependencies, and the folder that holds them."""

import os
import sys
import zlib

from engram_hooks.imports import OUR_FOLDER


def as_written(checkout: str = OUR_FOLDER) -> str:
    """What stands between the brackets of `dependencies` in `pyproject.toml`."""
    with open(os.path.join(checkout, "pyproject.toml"), encoding="utf-8") as file:
        return file.read().partition("\ndependencies = [")[2].partition("]\n")[0]


def libraries_folder(runtime: str, checkout: str = OUR_FOLDER) -> str:
    """One for each Python and each list of requirements."""
    checksum = zlib.crc32(as_written(checkout).encode())
    return os.path.join(runtime, f"libs-{sys.implementation.cache_tag}-{checksum:08x}")
