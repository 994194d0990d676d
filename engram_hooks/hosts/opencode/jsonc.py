"""JSON with comments and trailing commas. It is edited as text, so that all but the one member stays as it was."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json, parse_json_text

_STRING = r'"(?:\\.|[^"\\])*+"'
# These two are matched but not blanked, so that the JSON parser refuses them.
_UNCLOSED_COMMENT = r"/\*(?s:.*)"
_COMMA_AFTER_NOTHING = r"[{\[]\s*+,"
_COMMENT = rf"{_STRING}|(//[^\r\n]*+|/\*(?s:.*?)\*/)|{_UNCLOSED_COMMENT}"
_TRAILING_COMMA = rf"{_STRING}|{_COMMA_AFTER_NOTHING}|(,)(?=\s*+[}}\]])"
_BETWEEN = re.compile(r"[\s,:]*+")


class _Member(NamedTuple):
    start: int  # of its name
    value: int
    end: int


def parse(text: str, path: str) -> Json:
    document = parse_json_text("{}" if _is_empty(text) else _as_json(text), path)
    if not isinstance(document, dict):
        raise InvalidInput(f"{path}, line 1: the settings must be a JSON object.")
    return document


def _blanked(pattern: str, text: str) -> str:
    """With spaces for the pattern's group, so that every place stays where it is."""
    return re.sub(pattern, lambda match: re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0], text)


def _as_json(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _is_empty(text: str) -> bool:
    return not _as_json(text).strip(" \t\r\n")  # JSON knows no other white space


def _members(text: str, opening: int) -> tuple[dict[str, _Member], int]:
    """Of the object that opens there, and the place of its closing brace."""
    plain, decoder, members = _as_json(text), json.JSONDecoder(), {}

    def next_token(place: int) -> int:
        between = _BETWEEN.match(plain, place)
        return between.end() if between else place

    place = next_token(opening + 1)
    while plain[place] != "}":
        name, name_end = decoder.raw_decode(plain, place)
        value = next_token(name_end)
        members[name] = _Member(start=place, value=value, end=decoder.raw_decode(plain, value)[1])
        place = next_token(members[name].end)
    return members, place


def with_value(text: str, key: Sequence[str], value: object) -> str:
    """For text that parses. The objects on the way are created if they are missing."""
    if _is_empty(text):
        text = f"{text.rstrip()}\n{{}}\n".lstrip()  # it may end in a comment
    opening = _as_json(text).index("{")
    for depth, name in enumerate(key):
        members, closing = _members(text, opening)
        member = members.get(name)
        if member and depth < len(key) - 1 and text[member.value] == "{":
            opening = member.value
            continue
        for inner in reversed(key[depth + 1 :]):
            value = {inner: value}
        if member:
            return text[: member.value] + _written(value, text, depth + 1) + text[member.end :]
        return _appended(text, list(members.values()), closing, f'"{name}": {_written(value, text, depth + 1)}', depth)
    return text


def _indent(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


def _written(value: object, text: str, depth: int) -> str:
    return json.dumps(value, indent=_indent(text), ensure_ascii=False).replace("\n", "\n" + _indent(text) * depth)


def _appended(text: str, members: list[_Member], closing: int, new: str, depth: int) -> str:
    """After any comment that follows the last member."""
    head = text[:closing].rstrip()
    gap = text[len(head) : closing] if "\n" in text[len(head) : closing] else "\n" + _indent(text) * depth
    if members:
        end = max(member.end for member in members)
        if "," in _blanked(_COMMENT, head)[end:]:
            new += ","
        else:
            head = f"{head[:end]},{head[end:]}"
    return f"{head}\n{_indent(text) * (depth + 1)}{new}{gap}{text[closing:]}"


def without(text: str, key: Sequence[str], opening: int | None = None) -> str:
    """For text that parses and has the key. An object on the way goes too, if nothing else is in it."""
    members, _ = _members(text, _as_json(text).index("{") if opening is None else opening)
    member = members[key[0]]
    if len(key) > 1:
        edited = without(text, key[1:], member.value)
        if edited[member.value + 1 :].lstrip()[0] != "}":
            return edited
    commas = _blanked(_COMMENT, text)
    head, tail = text[: member.start].rstrip(" \t").removesuffix("\n"), text[member.end :]
    if commas[member.end :].lstrip().startswith(","):
        place = commas.index(",", member.end) - member.end
        tail = tail[:place] + tail[place + 1 :]
    elif commas[: member.start].rstrip().endswith(","):
        place = commas.rindex(",", 0, member.start)
        head = head[:place] + head[place + 1 :]
    return head + tail if tail.lstrip(" \t").startswith("\n") else f"{head}\n{tail}"
