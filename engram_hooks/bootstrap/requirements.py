"""The checkout's dependencies, and the folder that holds them."""

import os
import sys
import zlib

CHECKOUT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def as_written(checkout: str = CHECKOUT) -> str:
    """What stands between the brackets of `dependencies` in `pyproject.toml`."""
    with open(os.path.join(checkout, "pyproject.toml"), encoding="utf-8") as file:
        return file.read().partition("\ndependencies = [")[2].partition("]\n")[0]


def libraries_folder(runtime: str, checkout: str = CHECKOUT) -> str:
    """One for each Python and each list of requirements."""
    checksum = zlib.crc32(as_written(checkout).encode())
    return os.path.join(runtime, f"libs-{sys.implementation.cache_tag}-{checksum:08x}")
