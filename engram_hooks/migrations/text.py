"""The few text functions that the frozen parsers share."""

import re
import unicodedata
import zlib


def fold(text: str) -> str:
    """In lower case and without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def letters_only(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(text))


def one_line(text: str, limit: int) -> str:
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ", limit * 3 // 4)
    if space > 0:
        cut = cut[:space]
    return cut.rstrip() + "…"


def without_bold(text: str) -> str:
    return re.sub(r"(?<![^\s(\[\"'])\*\*(?=[^\s*/])([^*\n]{1,300}+)(?<=[^\s(,])\*\*(?![\w/])", r"\1", text)


def digest(text: str) -> int:
    return zlib.crc32("".join(text.split()).encode(errors="replace"))
