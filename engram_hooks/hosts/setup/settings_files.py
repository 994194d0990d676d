"""Editing a host's files as a guest: in their own style and whatever their shape, with a backup, and all or nothing."""

import codecs
import json
import math
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from engram_hooks import config
from engram_hooks.errors import EngramError, InvalidInput
from engram_hooks.files import PRIVATE, Json, decode, mode_of, parse_json_text, private_folder, remove, write_atomically
from engram_hooks.hosts.setup.reports import FileChange

JsonEdit = Callable[[Json], Json]
TextEdit = Callable[[str], str]

_KIND_NAMES: dict[type, str] = {list: "a list", dict: "an object"}


def bytes_of(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _text_of(data: bytes | None, path: str) -> str:
    return decode(data or b"", path).replace("\r\n", "\n")


def read_text(path: str) -> str:
    return _text_of(bytes_of(path), path)


def _parse(text: str, path: str) -> Json:
    document = parse_json_text(text, path) if text.strip() else {}
    if not isinstance(document, dict):
        raise InvalidInput(f"{path}, line 1: the settings must be a JSON object.")
    return document


def read(path: str) -> Json:
    return _parse(read_text(path), path)


def _of_json(path: str, change: JsonEdit) -> TextEdit:
    """The edit that makes this change to a JSON file, in the file's own indentation."""

    def edit(text: str) -> str:
        old = _parse(text, path)
        try:
            new = change(old)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from None
        if new == old:
            return text
        indent = re.search(r'\n([ \t]+)"', text)
        ending = "\n" if not text or text.endswith("\n") else ""
        return json.dumps(new, indent=indent[1] if indent else 2, ensure_ascii=False) + ending

    return edit


def _encoded(text: str, like: bytes | None) -> bytes:
    """As UTF-8, which is what the clients read, and with the old file's line endings and byte-order mark."""
    if "\r\n" in decode(like or b"", ""):
        text = text.replace("\n", "\r\n")
    if like and like.startswith(codecs.BOM_UTF8):
        text = "\ufeff" + text
    return text.encode(errors="backslashreplace")


def backup_folder() -> str:
    """Not beside the settings, which people keep in git: they can hold other servers' tokens."""
    return os.path.join(config.data_home(), "settings-backups")


def _backup(path: str, kind: str) -> str:
    name = os.path.basename(path).lstrip(".")
    return os.path.join(backup_folder(), f"{name}.{zlib.crc32(os.fsencode(os.path.realpath(path))):08x}.{kind}")


def _stamp_folder() -> str:
    return os.path.join(config.data_home(), "wired")


def _stamp(path: str) -> str:
    """An empty file, whose time is that of our last change to `path`."""
    return os.path.join(_stamp_folder(), os.path.basename(_backup(path, "stamp")))


def wired_at(paths: Iterable[str]) -> float:
    """When `install` last changed one of them, or else when it last changed at all. The client rewrites them too."""
    times = [
        min(os.path.getmtime(each) for each in (path, _stamp(path)) if os.path.exists(each))
        for path in filter(os.path.exists, paths)
    ]
    return max(times, default=math.inf)


def adding(path: str, add: TextEdit, strip: TextEdit) -> FileChange:
    before = bytes_of(path)
    old = _text_of(before, path)
    new = add(old)
    if new == old:
        return FileChange(path=path, before=before, after=before)
    return FileChange(path=path, before=before, after=_encoded(new, before), first=strip(old) == old)


def removing(path: str, add: TextEdit, strip: TextEdit, meaning: Callable[[str], object] = str) -> FileChange:
    """Take our entries out. If nothing else has changed since the first install, restore the original bytes.

    A file that did not exist then is deleted. Two texts count as the same when `meaning` gives the same for both.
    """
    before = bytes_of(path)
    old = _text_of(before, path)
    new = strip(old)
    if new == old:
        return FileChange(path=path, before=before, after=before)
    first = bytes_of(_backup(path, "original"))
    would_remove_a_link = first is None and os.path.islink(path)
    with suppress(InvalidInput):
        if meaning(strip(add(_text_of(first, path)))) == meaning(new) and not would_remove_a_link:
            return FileChange(path=path, before=before, after=first)
    return FileChange(path=path, before=before, after=_encoded(new, before))


def adding_json(path: str, add: JsonEdit, strip: JsonEdit) -> FileChange:
    return adding(path, _of_json(path, add), _of_json(path, strip))


def removing_json(path: str, add: JsonEdit, strip: JsonEdit) -> FileChange:
    """A new layout is no change, since the client rewrites its files."""
    return removing(path, _of_json(path, add), _of_json(path, strip), meaning=lambda text: _parse(text, path))


@contextmanager
def nothing_changed_on_error() -> Iterator[None]:
    """Around the planning, which comes before any write."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{error} Nothing was changed: fix the file and try again.") from None


def apply(changes: list[FileChange]) -> None:
    done: list[FileChange] = []
    try:
        for change in changes:
            if bytes_of(change.path) != change.before:  # a running client rewrites its files
                raise EngramError(f"{change.path} changed while it was being edited. Run the command again.")
            private_folder(config.data_home())
            private_folder(backup_folder())
            private_folder(_stamp_folder())
            _put(_backup(change.path, "previous"), change.before)
            if change.first:
                _put(_backup(change.path, "original"), change.before)
            _put(change.path, change.after)
            done.append(change)
            _put(_stamp(change.path), None if change.after is None else b"")
    except BaseException:
        for change in done:
            _put(change.path, change.before)
        raise


def _put(path: str, data: bytes | None) -> None:
    if data is None:
        remove(path)
        return
    os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
    write_atomically(path, data, mode=mode_of(path, default=PRIVATE))


def copied(document: Json) -> Json:
    """Stop reads the wiring, and would pay for the import of `copy`."""
    return dict(json.loads(json.dumps(document)))


def lookup(document: object, *key: str) -> object:
    for name in key:
        if not isinstance(document, dict):
            return None
        document = document.get(name)
    return document


def table(document: object, *key: str) -> Json:
    found = lookup(document, *key)
    return found if isinstance(found, dict) else {}


def listed(document: object, *key: str) -> list[object]:
    found = lookup(document, *key)
    return found if isinstance(found, list) else []


def merge_into(old: Json, new: Json) -> None:
    """Key by key at every depth, so that a table keeps its other keys, and in a TOML document its comments."""
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            merge_into(old[name], value)
        elif old.get(name) != value:
            old[name] = value


def created(document: Json, key: Sequence[str], kind: type) -> Json:
    """The parent of the value at `key`. The value, of this `kind`, and its parents are created if they are missing."""
    *parents, last = key
    for depth, name in enumerate(parents, 1):
        _ensure(document, name, dict, key[:depth])
        document = document[name]
    _ensure(document, last, kind, key)
    return document


def _ensure(parent: Json, name: str, kind: type, key: Sequence[str]) -> None:
    if parent.get(name) is None:
        parent[name] = kind()
    if not isinstance(parent[name], kind):
        raise InvalidInput(f"{'.'.join(key)} must be {_KIND_NAMES[kind]}.")


def replace(document: Json, key: Sequence[str], value: list[object] | Json) -> None:
    """Set a value that exists and differs, and remove whatever that leaves empty."""
    old = lookup(document, *key)
    if type(old) is not type(value) or old == value:
        return
    name, *deeper = key
    if deeper:
        replace(document[name], deeper, value)
    else:
        document[name] = value
    if not document[name]:
        del document[name]
