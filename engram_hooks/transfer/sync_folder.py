"""Reading the `.engram` folder that upstream's `engram sync` commits: a manifest, and compressed chunks."""

import gzip
import os
import re
import zlib
from collections import Counter

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, listing, parse_json, parse_json_text
from engram_hooks.transfer import formats, upstream

MANIFEST = "manifest.json"
_VERSIONS = (1, 2)
_LONG_AGO = "1970-01-01"
_LARGEST_CHUNK, _LARGEST_FOLDER = 64, 512  # MB, unpacked


class _Contents:
    """What the chunks add up to, when they are taken in order."""

    def __init__(self) -> None:
        self._sessions: dict[str, Json] = {}
        self._observations: dict[str, Json] = {}  # by uid, each in its newest form
        self._prompts: dict[str, Json] = {}
        self._relations: dict[str, Json] = {}

    def add(self, chunk: object, path: str, made_at: str) -> None:
        if not isinstance(chunk, dict):
            raise InvalidInput(f"{path} must hold one JSON object.")
        with formats.errors_at(path):
            formats.check(chunk, formats.UPSTREAM | formats.MUTATIONS)
        self._sessions |= {each["id"]: each for each in chunk["sessions"]}
        self._prompts |= {repr(each.get("sync_id") or each): each for each in chunk["prompts"]}
        for number, row in enumerate(chunk["observations"]):
            with formats.errors_at(place := f"{path}: $.observations[{number}]"):
                self._observe(row | {"place": place})
        rows = {row["sync_id"] for row in chunk["observations"] if row.get("sync_id")}
        for number, mutation in enumerate(chunk["mutations"]):
            repeats_a_row = mutation["op"] == "upsert" and mutation.get("entity_key") in rows
            if mutation["entity"] in ("observation", "relation") and not repeats_a_row:
                with formats.errors_at(place := f"{path}: $.mutations[{number}]"):
                    self._mutate(mutation, place, made_at)

    def _observe(self, row: Json) -> None:
        uid = upstream.uid_of(row)
        forms = [row, self._observations.get(uid, row)]
        self._observations[uid] = max(forms, key=lambda form: (_last_change(form), bool(form.get("deleted_at"))))

    def _mutate(self, mutation: Json, place: str, made_at: str) -> None:
        payload = parse_json_text(mutation.get("payload") or "{}", "its payload")
        if not isinstance(payload, dict):
            raise InvalidInput("its payload must be a JSON object.")
        key = str(payload.get("sync_id") or mutation.get("entity_key") or place)
        if mutation["entity"] == "relation":
            self._relations[key] = payload if mutation["op"] == "upsert" else {}
        elif mutation["op"] == "delete":
            self._delete(key, str(payload.get("deleted_at") or made_at), place)
        elif mutation["op"] == "upsert":
            self._upsert(payload | {"sync_id": key, "place": place}, made_at)

    def _upsert(self, payload: Json, made_at: str) -> None:
        """A payload has no row number, and need not have its times."""
        earlier = self._observations.get(upstream.uid_of(payload), {})
        row = {"id": earlier.get("id", 1), "created_at": earlier.get("created_at", made_at), "updated_at": made_at}
        formats.check({"observations": [row | payload]}, formats.UPSTREAM)
        self._observe(row | payload)

    def _delete(self, sync_id: str, at: str, place: str) -> None:
        """It outranks the forms that came before it, whatever the clocks said. They need not be in the folder."""
        row = {"id": 1, "sync_id": sync_id, "content": "", "created_at": at}
        uid = upstream.uid_of(row)
        latest = max(_last_change(row), _last_change(self._observations.get(uid, {})))
        self._observations[uid] = self._observations.get(uid, row) | {
            "deleted_at": formats.written(latest),
            "place": place,
        }

    def as_an_export(self) -> Json:
        return {
            "sessions": [*self._sessions.values()],
            "observations": [*self._observations.values()],
            "prompts": [*self._prompts.values()],
            "relations": [*self._relations.values()],
        }


def _last_change(row: Json) -> float:
    times = [formats.moment(row, name) for name in ("created_at", "updated_at", "deleted_at") if row.get(name)]
    return max(times, default=0.0)


def read(folder: str) -> tuple[Json, Counter[str]]:
    """In the shape of upstream's JSON export, and counts of the chunks that it leaves out."""
    listed, contents, room = _listed_chunks(folder), _Contents(), _LARGEST_FOLDER << 20
    for path in filter(os.path.isfile, listed):
        data = _unpacked(path)
        room -= len(data)
        if room < 0:
            raise InvalidInput(f"With {path}, the chunks unpack to more than the limit of {_LARGEST_FOLDER} MB.")
        contents.add(parse_json(data, path), path, made_at=listed[path])
    missing = [os.path.basename(path) for path in listed if not os.path.isfile(path)]
    if listed and len(missing) == len(listed):
        raise InvalidInput(f"Every chunk that {folder} lists is missing, such as {missing[0]}. Pull or restore them.")
    # A manifest loses chunks when one side of a merge conflict is taken.
    present = {path for path in listing(os.path.join(folder, "chunks")) if path.endswith(".jsonl.gz")}
    left_out = {
        f"of the listed chunks missing ({', '.join(missing)})": len(missing),
        "chunks skipped, which the manifest does not list": len(present - listed.keys()),
    }
    return contents.as_an_export(), Counter(left_out)


def _listed_chunks(folder: str) -> dict[str, str]:
    """The path of each, with when it was made. The manifest has them in that order."""
    path = os.path.join(folder, MANIFEST)
    with open(path, "rb") as file:
        manifest = parse_json(file.read(), path)
    with formats.errors_at(path):
        if not isinstance(manifest, dict) or manifest.get("version") not in _VERSIONS:
            raise InvalidInput("$.version must be 1 or 2. For a later one, upgrade engram-hooks.")
        formats.check(manifest, formats.MANIFEST)
        if not all(re.fullmatch(r"[\w-]{1,128}", chunk["id"]) for chunk in manifest["chunks"]):
            raise InvalidInput("a chunk's id must be only letters and digits.")
    return {
        os.path.join(folder, "chunks", f"{chunk['id']}.jsonl.gz"): chunk.get("created_at") or _LONG_AGO
        for chunk in manifest["chunks"]
    }


def _unpacked(path: str) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read((_LARGEST_CHUNK << 20) + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"{path} is damaged ({error}). Restore it from git.") from None
    if len(data) > _LARGEST_CHUNK << 20:
        raise InvalidInput(f"{path} unpacks to more than the limit of {_LARGEST_CHUNK} MB.")
    return data
