"""Putting the page together, and writing it."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Callable
from importlib import resources

from engram_hooks import config
from engram_hooks.files import Json, private_opener
from engram_hooks.store import connection, erase
from engram_hooks.store.folder import view_path
from engram_hooks.view import data

_FILES = {"css": ["view.css"], "js": ["text.js", "filter.js", "place.js", "entries.js", "cards.js", "view.js"]}
_OPENING = 2000  # bytes by which a page is recognised
_MARKS = (b"script-src 'sha256-", b"<title>engram-hooks</title>")


def page(shown: Json) -> str:
    folder = resources.files(__package__)
    parts = {kind: "".join((folder / name).read_text(encoding="utf-8") for name in _FILES[kind]) for kind in _FILES}
    # The page's policy allows this script and this style, and nothing else at all.
    for name in list(parts):
        parts[f"{name}_hash"] = base64.b64encode(hashlib.sha256(parts[name].encode()).digest()).decode()
    parts["data"] = json.dumps(shown, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], (folder / "view.html").read_text(encoding="utf-8"))


def holds_other_text(path: str) -> bool:
    """Whether writing to `path` would destroy something other than an earlier view."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        opening = file.read(_OPENING)
    is_ours = opening.startswith(b"<!doctype html>") and all(mark in opening for mark in _MARKS)
    return bool(opening) and not is_ours


def write(project: str | None, path: str | None, render: Callable[[Json], str]) -> str:
    """The page of every project, unless one is named. Returns where it is."""
    settings = config.load()
    if path:
        _write(path, render(connection.read(settings, lambda db: data.gather(db, project))))
        return path
    # An erasure removes the page in the data folder, and must not be followed by a page that was made before it.
    with connection.connect(settings) as db:
        while True:
            erasures = erase.count(db)
            text = render(data.gather(db, project))
            with db.write():
                if erase.count(db) == erasures:
                    _write(view_path(settings.home), text)
                    return view_path(settings.home)


def _write(path: str, text: str) -> None:
    """In place: a temporary file that a kill left behind would keep the text where nobody looks for it."""
    with open(path, "wb", opener=private_opener) as file:
        file.write(text.encode())
