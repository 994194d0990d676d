"""Finding and changing values in parsed settings, whatever shape a person has left them in."""

import json
from collections.abc import Sequence

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json

_KIND_NAMES: dict[type, str] = {list: "a list", dict: "an object"}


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
