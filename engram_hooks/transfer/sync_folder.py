"""Reading the `.engram` folder that upstream's `engram sync` commits: a manifest, and compressed chunks."""

import gzip
import os
import re
import zlib

from engram_hooks.errors import InvalidInput
from engram_hooks.files import listing, parse_json
from engram_hooks.transfer import formats, upstream
from engram_hooks.values import Json

MANIFEST = "manifest.json"
_VERSION = 1
_LARGEST_CHUNK, _LARGEST_FOLDER = 64, 512  # MB, unpacked


def read(folder: str) -> Json:
    """In the shape of upstream's JSON export, with each observation once, in its newest form."""
    sessions: dict[str, Json] = {}
    observations: dict[str, tuple[float, Json]] = {}
    prompts: dict[str, Json] = {}
    relations: list[Json] = []
    room = _LARGEST_FOLDER << 20
    for path in _chunk_paths(folder):
        data = _unpacked(path)
        room -= len(data)
        if room < 0:
            raise InvalidInput(f"With {path}, the chunks unpack to more than the limit of {_LARGEST_FOLDER} MB.")
        chunk = _checked(parse_json(data, path), path)
        sessions |= {each["id"]: each for each in chunk["sessions"]}
        prompts |= {repr(each.get("sync_id") or each): each for each in chunk["prompts"]}
        relations += chunk["relations"]
        for uid, changed_at, row in _dated(chunk["observations"], path):
            if uid not in observations or observations[uid][0] <= changed_at:
                observations[uid] = changed_at, row
    newest = [row for _, row in observations.values()]
    return {
        "sessions": [*sessions.values()],
        "observations": newest,
        "prompts": [*prompts.values()],
        "relations": relations,
    }


def unlisted(folder: str) -> int:
    """How many chunks the manifest has lost, as when one side of a merge conflict was taken."""
    present = {path for path in listing(os.path.join(folder, "chunks")) if path.endswith(".jsonl.gz")}
    return len(present - set(_chunk_paths(folder)))


def _chunk_paths(folder: str) -> list[str]:
    """In the manifest's order, which is the order in which they were made."""
    path = os.path.join(folder, MANIFEST)
    with open(path, "rb") as file:
        manifest = parse_json(file.read(), path)
    if not isinstance(manifest, dict) or manifest.get("version") != _VERSION:
        raise InvalidInput(f"{path}: $.version must be {_VERSION}. For a later one, upgrade engram-hooks.")
    try:
        formats.check(manifest, formats.MANIFEST)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    ids = dict.fromkeys(chunk["id"] for chunk in manifest["chunks"])
    if not all(re.fullmatch(r"[\w-]{1,128}", id) for id in ids):
        raise InvalidInput(f"{path}: a chunk's id must be only letters and digits.")
    return [os.path.join(folder, "chunks", f"{id}.jsonl.gz") for id in ids]


def _unpacked(path: str) -> bytes:
    if not os.path.isfile(path):
        raise InvalidInput(f"{path} is in the manifest, but is missing. Pull or restore it.")
    try:
        with gzip.open(path) as file:
            data = file.read((_LARGEST_CHUNK << 20) + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"{path} is damaged ({error}). Restore it from git.") from None
    if len(data) > _LARGEST_CHUNK << 20:
        raise InvalidInput(f"{path} unpacks to more than the limit of {_LARGEST_CHUNK} MB.")
    return data


def _checked(chunk: object, path: str) -> Json:
    if not isinstance(chunk, dict):
        raise InvalidInput(f"{path} must hold one JSON object.")
    try:
        formats.check(chunk, formats.UPSTREAM)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    return chunk


def _dated(rows: list[Json], path: str) -> list[tuple[str, float, Json]]:
    """Each with its identity, and the time of its last change."""
    found = []
    for number, row in enumerate(rows):
        row["place"] = f"{path}: $.observations[{number}]"
        try:
            times = [formats.moment(row, name) for name in ("created_at", "updated_at", "deleted_at") if row.get(name)]
            found.append((upstream.uid_of(row), max(times, default=0.0), row))
        except InvalidInput as error:
            raise InvalidInput(f"{row['place']}: {error}") from None
    return found
