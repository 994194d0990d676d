"""Reading a transcript in JSON Lines from where the last read stopped, one line in memory at a time.

The formats are undocumented and change often, so no field's type is trusted.
"""

import json
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from io import BufferedReader, BytesIO, FileIO
from mmap import ACCESS_READ, mmap

from engram_hooks import installation
from engram_hooks.files import Json

_TAIL = 256  # bytes by which a file is known to be the one that was read before
COMPRESSED = ".zst"
_MOST_UNPACKED = 512 << 20
_LONGEST_FIRST_LINE = 1 << 20
_SEARCHED_AT_ONCE = 1 << 20  # bytes


class Lines:
    """Iterates over the whole lines after `cursor`, each with its offset, and moves `cursor` along."""

    def __init__(self, path: str, cursor: Json, deadline: float) -> None:
        self.path, self.cursor, self.deadline = path, cursor, deadline
        self.restarted = False  # the file was replaced or cut, and is being read from its start
        self.finished = True

    def __iter__(self) -> Iterator[tuple[bytes, int]]:
        with _opened(self.path) as self._file:
            offset = self.cursor.get("offset", 0)
            if offset and self._tail(offset) != self.cursor.get("tail"):
                self.cursor.clear()
                offset, self.restarted = 0, True
            self._file.seek(offset)
            for count, line in enumerate(self._file, 1):
                # The last line may be half written. If it parses, only its newline is missing.
                if not line.endswith(b"\n") and not parsed(line):
                    break
                yield line, offset
                offset += len(line)
                if count % 64 == 0 and time.monotonic() > self.deadline:
                    self.finished = False
                    break
            self.cursor.update(offset=offset, tail=self._tail(offset))

    def _tail(self, offset: int) -> int:
        self._file.seek(max(0, offset - _TAIL))
        return zlib.crc32(self._file.read(min(offset, _TAIL)))

    def at(self, offset: int) -> bytes:
        """Another line, during the iteration."""
        place = self._file.tell()
        self._file.seek(offset)
        line = self._file.readline()
        self._file.seek(place)
        return line


def _opened(path: str) -> BufferedReader | BytesIO:
    if not path.endswith(COMPRESSED):
        return BufferedReader(FileIO(path), 1 << 16)
    data = _unpacked(path, _MOST_UNPACKED + 1)
    if len(data) > _MOST_UNPACKED:
        raise OSError(f"it unpacks to more than the limit of {_MOST_UNPACKED >> 20} MB")
    return BytesIO(data)


def _unpacked(path: str, most: int) -> bytes:
    installation.allow_libraries()
    import zstandard

    try:
        with zstandard.ZstdDecompressor().stream_reader(FileIO(path), read_across_frames=True) as file:
            return file.read(most)
    except zstandard.ZstdError as error:
        raise OSError(f"it is damaged ({error})") from None


def is_cut_short(path: str) -> bool:
    """Whether a compressed file ends in the middle of a frame, which the library's reader passes over in silence."""
    if not path.endswith(COMPRESSED):
        return False
    installation.allow_libraries()
    import zstandard

    _opened(path).close()  # which refuses one that is damaged or too large
    with open(path, "rb") as file:
        rest = file.read()
    while rest:
        frame = zstandard.ZstdDecompressor().decompressobj()
        frame.decompress(rest)
        if not frame.eof:
            return True
        rest = frame.unused_data
    return False


def records(path: str) -> Iterator[Json]:
    """A line that is not a JSON object is an empty record."""
    with _opened(path) as file:
        yield from (parsed(line) for line in file if line.strip())


def parsed(line: bytes) -> Json:
    try:
        record = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def first_record(path: str) -> Json:
    try:
        if path.endswith(COMPRESSED):
            return parsed(_unpacked(path, _LONGEST_FIRST_LINE).partition(b"\n")[0])
        with open(path, "rb") as file:
            return parsed(file.readline())
    except OSError:
        return {}


def latest_with(path: str, mark: bytes) -> Iterator[Json]:
    """The records that hold these bytes, newest first. The lines between them are not read."""
    with (
        suppress(OSError, ValueError),  # an empty file cannot be mapped
        open(path, "rb") as file,
        mmap(file.fileno(), 0, access=ACCESS_READ) as data,
    ):
        line_start = len(data)
        while (place := data.rfind(mark, 0, line_start)) >= 0:
            line_start = data.rfind(b"\n", 0, place) + 1
            data.seek(line_start)
            yield parsed(data.readline())


def span_in(data: bytes, text: str) -> Json:
    """Where the text last stands inside a string of this JSON. Empty if it does not."""
    for spelled in (json.dumps(text, ensure_ascii=False), json.dumps(text)):
        wanted = spelled[1:-1].encode(errors="replace")
        if (start := data.rfind(wanted)) >= 0:
            return {"start": start, "end": start + len(wanted)}
    return {}


def unescaped(data: bytes) -> str:
    """For a piece of a JSON string. Empty if it is none."""
    return string(parsed(b'{"text": "' + data + b'"}'), "text")


def place_of(transcript: str, text: str) -> Json:
    offset = 0
    with _opened(transcript) as file:
        while lines := b"".join(file.readlines(_SEARCHED_AT_ONCE)):
            if span := span_in(lines, text):
                return {name: offset + place for name, place in span.items()}
            offset += len(lines)
    return {}


def text_at(transcript: str, place: Json) -> str:
    with _opened(transcript) as file:
        file.seek(place["start"])
        return unescaped(file.read(place["end"] - place["start"]))


def inner(source: object, name: str) -> Json:
    value = source.get(name) if isinstance(source, dict) else None
    return value if isinstance(value, dict) else {}


def string(source: object, name: str) -> str:
    value = source.get(name) if isinstance(source, dict) else None
    return value if isinstance(value, str) else ""


def moment(record: Json) -> float:
    try:
        return datetime.fromisoformat(string(record, "timestamp")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def blocks(holder: object, name: str = "content") -> list[Json]:
    content = holder.get(name) if isinstance(holder, dict) else None
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def text_of(holder: object) -> str:
    return "\n".join(string(block, "text") for block in blocks(holder) if block.get("type") in ("text", "Text")).strip()
