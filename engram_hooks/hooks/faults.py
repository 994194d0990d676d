"""What has to be remembered of a fault when the store cannot remember it.

Two small files: one says that the user has been told, and one that a session is missing from the
store, so that a later start reads its transcript. They go in the data folder, or in the temporary
folder when that is the thing that is broken.
"""

import json
import os
import stat
import time
import zlib
from contextlib import suppress

from engram_hooks.files import listing, private_folder, private_opener, remove
from engram_hooks.project.resolver import Caller

_TOLD_FOR = 7 * 86_400
_TOLD_FOR_UNKNOWN_SESSION = 3600


def _key(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _folders(home: str) -> list[str]:
    temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    return [os.path.join(home, "faults"), os.path.join(temporary, f"engram-hooks-{_key(home)}")]


def _is_ours(folder: str) -> bool:
    """Anyone can make a folder of this name in /tmp."""
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and (not hasattr(os, "getuid") or status.st_uid == os.getuid())


def _create(home: str, name: str, data: bytes) -> bool | None:
    """Whether the file is new; None if it cannot be written anywhere."""
    if any(os.path.exists(os.path.join(folder, name)) for folder in filter(_is_ours, _folders(home))):
        return False
    for folder in _folders(home):
        path = os.path.join(folder, name)
        try:
            private_folder(os.path.dirname(folder))
            if _is_ours(private_folder(folder)):
                with open(path, "xb", opener=private_opener) as file:
                    file.write(data)
                return True
        except OSError:
            if os.path.isfile(path) and not data:
                return False  # the same event, delivered twice
            with suppress(OSError):
                os.remove(path)
    return None


def is_news(home: str, session_id: str, message: str) -> bool:
    """True the first time that this session meets this fault."""
    session = session_id or str(time.time() // _TOLD_FOR_UNKNOWN_SESSION)
    return _create(home, f"{_key(session)}-{_key(message)}.told", b"") is not False


def note_missed(home: str, caller: Caller) -> None:
    with suppress(OSError):
        data = json.dumps(caller._asdict() | {"folder": os.path.abspath(caller.folder)})
        _create(home, f"{_key(caller.session_id)}.missed", data.encode())


def missed(home: str) -> dict[str, Caller]:
    """The sessions noted as missed, by the file to remove once each is in the store."""
    found = {}
    for path in (path for folder in filter(_is_ours, _folders(home)) for path in listing(folder)):
        with suppress(OSError, ValueError, TypeError):
            if path.endswith(".missed"):
                with open(path, "rb") as file:
                    found[path] = Caller(**json.load(file))
            elif time.time() - os.path.getmtime(path) > _TOLD_FOR:
                remove(path)
    return found
