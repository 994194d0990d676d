"""Fingerprints of the files that a memory names or a session has changed.

They are of the content, and not of the modification time, so that a checkout back and forth raises no alarm.
"""

import json
import os
import re
import stat
import zlib
from collections.abc import Iterable

from engram_hooks.project import paths
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries

_MOST_FILES = 60
_MOST_CANDIDATES = 400
_HASHED_BYTES = 1 << 20
_LONGEST_NAME = 300
_CLOCK_SLACK = 2  # seconds
_GIT_TICK = 1
UNKNOWN = "?"  # it had changed again before we could look


def named_files(text: str, root: str, folder: str = "") -> str:
    """Fingerprints, as JSON, of the files in `root` that `text` names, from there or from `folder`."""
    found: dict[str, str] = {}
    inside = os.path.join(root, "")
    for name in _candidates(text):
        for base in dict.fromkeys(filter(None, [root, folder])):
            path = os.path.normpath(os.path.join(base, name))
            if not (path.startswith(inside) or os.path.isabs(name)) or not os.path.isfile(path):
                continue
            if not path.startswith(inside):
                path = paths.real(path)  # perhaps the project's, through a symlink or in another case
            if path.startswith(inside) and (mark := of_file(path)):
                found[os.path.relpath(path, root).replace(os.sep, "/")] = mark
                break
        if len(found) == _MOST_FILES:
            break
    return json.dumps(found)


def _candidates(text: str) -> list[str]:
    text = text.replace("\\", "/")
    # A name with spaces is found when it is quoted, or is a whole item of a list.
    phrases = re.split(r"[`\"\n,;]|\*\*:?| [-—–] |: ", text)
    spaced = [phrase.strip(" -*") for phrase in phrases if "." in phrase[-6:] and phrase.count(" ") < 6]
    words = [word.rstrip(".") for word in re.findall(r"[\w./@+~-]+", text)]
    likely = [word for word in words if "." in word or "/" in word or word.endswith("file") or word.isupper()]
    routes = [word.strip("`'\",.;:") for word in text.split() if "/" in word and ("[" in word or "(" in word)]
    return [name for name in dict.fromkeys(likely + spaced + routes) if 1 < len(name) < _LONGEST_NAME][
        :_MOST_CANDIDATES
    ]


def changed_files(paths: Iterable[str], known: dict[str, str], checkout: Checkout, seen_at: float | None) -> str:
    """Fingerprints of the files that a session changed. `seen_at` is its last sign of life, if it is over."""
    found = {}
    for name in list(paths)[-_MOST_FILES:]:
        path = os.path.join(checkout.root, name)
        if name in known:
            found[name] = known[name]
        elif not os.path.isabs(name) and os.path.isdir(checkout.root):
            mark = of_file(path)
            if mark and seen_at and _was_edited_after(seen_at, path, checkout):
                mark = UNKNOWN
            if mark or seen_at:  # a running session knows what it removed
                found[name] = mark or UNKNOWN
    return json.dumps(found)


def _was_edited_after(moment: float, path: str, checkout: Checkout) -> bool:
    """A checkout that rewrote the file is no edit."""
    modified_at = os.path.getmtime(path)
    if modified_at <= moment + _CLOCK_SLACK:
        return False

    last_move = GitQueries(checkout).last_move
    return last_move is None or modified_at > last_move.at + _GIT_TICK


def is_as_left(path: str, edited_at: float, mark: str) -> bool:
    """Whether the file has not been written since an edit, or has the content that the edit gave it."""
    try:
        return os.lstat(path).st_mtime <= edited_at or (bool(mark) and of_file(path) == mark)
    except (OSError, ValueError):
        return False


def of_file(path: str) -> str:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return ""
        with open(path, "rb", buffering=0) as file:
            data = file.read(min(status.st_size, _HASHED_BYTES))
    except (OSError, ValueError):
        return ""
    return of_content(data, status.st_size)


def of_content(data: bytes, size: int) -> str:
    # Git may check the same text out with other line endings.
    checksum = zlib.crc32(data[:_HASHED_BYTES].replace(b"\r\n", b"\n"))
    if size > _HASHED_BYTES:
        return f"{checksum:08x}+{size}"
    return f"{checksum:08x}"
