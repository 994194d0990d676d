"""Reading files that people save, and writing files that must not be torn or exposed."""

import json
import os
import shlex
import stat
from contextlib import suppress
from typing import Any

from engram_hooks.errors import InvalidInput

Json = dict[str, Any]

PRIVATE = 0o600


def private_folder(path: str) -> str:
    os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files for their owner alone."""
    return os.open(path, flags, PRIVATE)


def listing(folder: str) -> list[str]:
    """The paths in a folder, in order; none if it cannot be read."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def mode_of(path: str, *, default: int) -> int:
    try:
        return stat.S_IMODE(os.stat(path).st_mode)
    except FileNotFoundError:
        return default


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def decode(data: bytes, name: str) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{name}, line {line}: not valid {error.encoding.upper()}. Save it as UTF-8.") from None


def parse_json(data: bytes, name: str) -> object:
    return parse_json_text(decode(data, name), name)


def parse_json_text(text: str, name: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        ) from None
    except (RecursionError, ValueError):
        raise InvalidInput(f"{name} is nested too deeply, or holds a number too long to read.") from None


def write_atomically(path: str, data: bytes, *, mode: int = PRIVATE) -> None:
    """Write aside and rename. A symlink stays a symlink: its target is what changes."""
    target = os.path.realpath(path)
    aside = f"{target}.{os.getpid()}.tmp"
    try:
        with open(aside, "wb", opener=private_opener) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(aside, mode)
        os.replace(aside, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        with suppress(OSError):
            os.remove(aside)


def command_in_folder(line: str, folder: str) -> str:
    """Without the `cd` if the folder is gone."""
    return f"cd {shlex.quote(folder)} && {line}" if os.path.isdir(folder) else line
