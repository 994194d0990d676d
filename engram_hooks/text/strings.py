"""Making text comparable, safe to show, and short.

Patterns here and in the other hook-path modules are strings that `re` compiles on first use, so a
hook pays only for those that its input needs.
"""

import re
import time
import unicodedata
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime

FRAME = "engram-memory"
DAY = 86_400
SECONDS = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": 3600, "minute": 60}
_NORMALISED_AT_ONCE = 512
_MOST_READ = 100_000

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))"
# Joiners stay where scripts and emoji need them, which is never beside ASCII.
_INVISIBLE = (
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
    r"|(?<![^\x00-\x7f])[\u200c\u200d]+"
)
_HOST_TAG = rf"(?i)<(?=[\s/]*+(?:{FRAME}|system-reminder))"


def unaccented(text: str) -> str:
    """Without Latin accents, in composed form. Kana keep their voicing marks."""
    if text.isascii():
        return text
    if len(text) > _NORMALISED_AT_ONCE:  # normalising is quadratic in a run of combining marks
        starts = range(0, len(text), _NORMALISED_AT_ONCE)
        return "".join(unaccented(text[start : start + _NORMALISED_AT_ONCE]) for start in starts)

    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def fold(text: str) -> str:
    return unaccented(text).casefold()


def letters_only(text: str) -> list[str]:
    """The folded words, split at anything that is not a letter."""
    return re.findall(r"[^\W\d_]+", fold(text))


def printable(text: str) -> str:
    """With `\\n` as the only line break, and no escape code, direction override or lone surrogate."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    text = "\n".join(re.sub(_ESCAPE_SEQUENCE, "", text + ".").splitlines())[:-1]
    return re.sub(_INVISIBLE, "", text).encode(errors="replace").decode()


def escaped(text: str) -> str:
    """Stored text that can neither close the briefing's frame nor pass for an `#id` entry."""
    text = printable(text)
    if "<" in text:
        text = re.sub(_HOST_TAG, "‹", text)
    if "#" in text:
        text = re.sub(r"(?m)^([^\S\n]*+)(?=#\d)", r"\1\\", text)
    return text


def framed(lines: list[str]) -> str:
    """Lines for the model, which are already escaped."""
    return "\n".join([f"<{FRAME}>", *lines, f"</{FRAME}>"])


def without_blocks(text: str, *tags: str) -> str:
    """Without the closed `<tag>...</tag>` blocks of these names."""
    for tag in tags:
        *pieces, tail = text.split(f"</{tag}>")
        text = "".join(piece.partition(f"<{tag}>")[0] for piece in pieces) + tail
    return text


def readable_part(text: str) -> str:
    """As much of a huge text as is worth redacting. It is cut between words, so no secret is cut in two."""
    if len(text) <= _MOST_READ:
        return text
    opening = "".join(text[: _MOST_READ // 2].rsplit(maxsplit=1)[:-1])
    if "private" in text.lower():  # a block or a key may have opened in the part that is left out
        return f"{opening} …"
    return f"{opening} … " + "".join(text[-_MOST_READ // 2 :].split(maxsplit=1)[1:])


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words where possible, and marked when cut."""
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ", limit * 3 // 4)
    if space > 0:
        cut = cut[:space]
    return cut.rstrip() + "…"


def both_ends(text: str, limit: int) -> str:
    """At most `limit` characters. A prompt often closes with its order, and an answer with what is next."""
    if len(text) <= limit:
        return text
    ending = text[-(limit // 2 - 1) :]
    return f"{shorten(text, limit // 2)} {ending.partition(' ')[2] or ending}"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text.split()), limit)


def joined_within(items: list[str], room: int, separator: str = ", ") -> str:
    """As many as fit in about `room` characters, and a count of the rest."""
    room -= len(f"{separator}{len(items)} more")
    kept: list[str] = []
    for item in items:
        room -= len(item) + len(separator)
        if room < 0 and kept:
            return separator.join([*kept, f"{len(items) - len(kept)} more"])
        kept.append(item)
    return separator.join(kept)


def units(text: str) -> int:
    """Length as Claude Code counts it, where an emoji is two."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16", "replace")) // 2 - 1  # less the byte-order mark


def how_many_fit(lines: Iterable[str], room: float) -> int:
    """In so many `units`, each with its line break. It reads no further than the first line that does not fit."""
    count = 0
    for line in lines:
        room -= units(line) + 1
        if room < 0:
            break
        count += 1
    return count


def digest(text: str) -> int:
    """A checksum that ignores spacing. It finds candidates; it does not prove that two texts are equal."""
    return zlib.crc32("".join(text.split()).encode(errors="replace"))


def counted(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def age(seconds: float) -> str:
    for unit, size in SECONDS.items():
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def day_and_time(moment: float) -> str:
    """Local, as in "Tue 2026-12-29 14:02"."""
    return time.strftime("%a %Y-%m-%d %H:%M", time.localtime(moment))


def iso(moment: float | None) -> str | None:
    if not moment:
        return None
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def without_bold(text: str) -> str:
    """**Fix** it becomes Fix it. The stars of 2**10, src/**/*.py and `**kwargs` stay."""
    if "**" not in text:
        return text
    return re.sub(r"(?<![^\s(\[\"'])\*\*(?=[^\s*/])([^*\n]{1,300}+)(?<=[^\s(,])\*\*(?![\w/])", r"\1", text)
