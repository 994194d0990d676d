"""Checking a call's arguments, with errors that say how to fix the call.

A call that has what it needs goes through. What we have no use for is left out and named, unless that could
lose text, or change something that the model did not mean to.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches

import jsonschema

from engram_hooks import names
from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.library import threads
from engram_hooks.text import limits, note_format, summary_format
from engram_hooks.text.strings import one_line

# Any call may carry these: PreToolUse adds the first two, and prompts written for Engram pass `project` to all.
_UNLISTED: Json = {name: {"type": "string"} for name in ("agent_id", "effect", "project")}
_OFFSET: Json = {"type": "integer", "minimum": 0, "maximum": limits.RESULTS - 1}
_REFERENCES = {"continues", "closes", "ids"}
_MOST_UNKNOWN = 3
_MOST_IGNORED = 10
_NEARLY = 0.7  # how alike a name and its misspelling are
_MOST_DIGITS = 18


def _properties(tool: Json) -> Json:
    own: Json = tool["inputSchema"]["properties"]
    return _UNLISTED | own | ({"offset": _OFFSET} if tool["name"] == "mem_search" else {})


def usable(tool: Json, given: object) -> tuple[Json, list[str]]:
    """The arguments without those that can be left out, and the lines that tell the model so."""
    if not isinstance(given, dict):
        raise InvalidInput("The arguments must be an object.")
    known, remarks = _properties(tool), []
    unused = [name for name, value in given.items() if name not in known and _can_be_ignored(tool, name, value)]
    arguments = dict(given)
    for name in unused:
        del arguments[name]
    if unused:
        named = ", ".join(one_line(name, limit=40) for name in unused[:_MOST_IGNORED])
        remarks.append(f"Ignored, since this tool has no use for it: {named}.")
    type_of = note_format.searched_type if tool["name"] == "mem_search" else note_format.note_type
    for name, read in {"type": type_of, "scope": note_format.scope}.items():
        if isinstance(value := arguments.get(name), str) and value and name in known:
            try:
                read(value)
            except InvalidInput as error:
                if not only_reads(tool) and (name == "scope" or _is_nearly(value, note_format.TYPES)):
                    raise
                del arguments[name]
                remarks.append(left_out(name, value, error))
    return arguments, remarks


def left_out(name: str, value: str, reason: InvalidInput) -> str:
    return f"Ignored the {name} {one_line(value, limit=40)!r}, and went on as if none was given. {reason}"


def only_reads(tool: Json) -> bool:
    return bool(tool["annotations"].get("readOnlyHint"))


def _can_be_ignored(tool: Json, name: str, value: object) -> bool:
    """For an argument that the tool lacks."""
    own = tool["inputSchema"]["properties"]
    if only_reads(tool) or value in (None, "", [], {}):
        return True
    if tool["name"] in (names.DONE_TOOL, names.DELETE_TOOL):  # it may have been meant to narrow what goes
        return False
    is_a_switch = re.fullmatch(r"[A-Za-z_-]{1,30}|[0-9.]{1,30}", str(value)) is not None  # such as true, 5 or "compact"
    return is_a_switch and not _is_nearly(name, own)


def _is_nearly(word: str, known: Iterable[str]) -> bool:
    return bool(get_close_matches(word[:40].lower(), known, cutoff=_NEARLY))


def checked(tool: Json, given: Json) -> Json:
    schema, properties = tool["inputSchema"], _properties(tool)
    arguments = {
        name: _coerced(name, value, properties.get(name, {})) for name, value in given.items() if value is not None
    }
    _refuse_markup(arguments, properties)
    if tool["name"] == names.DONE_TOOL and "." in str(arguments.get("id")):
        arguments["id"], arguments["step"] = threads.reference(arguments["id"])
    for name in properties.keys() & _REFERENCES:  # a mistake in one is reported, and the rest of the call counts
        properties[name] = {}
    # `continues` is listed as required so that a model always answers it, but a summary is never refused for that.
    required = [name for name in schema.get("required", ()) if name != "continues"]
    validator = jsonschema.Draft202012Validator(schema | {"properties": properties, "required": required})
    problems = [f"There is no argument {one_line(name, limit=40)!r}." for name in arguments if name not in properties][
        :_MOST_UNKNOWN
    ]
    for error in validator.iter_errors(arguments):
        if not error.path:
            problems.append(f"{error.message}.")
        elif error.validator == "type":
            problems.append(f"{error.path[0]} must be of type {error.validator_value}.")
        else:
            problems.append(f"{error.path[0]} has a {error.validator} of {error.validator_value}.")
    if not problems:
        return arguments
    listed = [name for name in schema["properties"] if name != "session_id"]
    labelled = [f"{name} (required)" if name in schema.get("required", ()) else name for name in listed]
    raise InvalidInput(f"{' '.join(problems)} {tool['name']} takes: {', '.join(labelled)}.")


def _refuse_markup(arguments: Json, properties: Json) -> None:
    """A model sometimes ends an argument with the wrong tag, and the next arguments land inside its text."""
    for name, value in arguments.items():
        if name not in properties or not isinstance(value, str) or "<" not in value:
            continue
        prose = re.sub(r"(?s)```.{0,5000}?```|`[^`]{1,500}`", "", value)
        others = "|".join(properties)
        closed = rf"</(?:\w+:)?(?:{name}|parameter)>\s{{0,20}}"
        then = rf"<(?:{others})>|<\S{{0,9}}parameter |</\S{{0,9}}invoke>"
        slip = re.search(rf"""<(?:\w+:)?parameter name="(?:{others})">|{closed}(?:{then})""", prose)
        if slip or (prose.rstrip().endswith(f"</{name}>") and f"<{name}" not in prose):
            raise InvalidInput(
                f"{name} holds tool-call markup, so other arguments may have ended up inside it. Nothing was done. "
                "Call again with each argument on its own. To mention such a tag, put it in backticks."
            )


def _coerced(name: str, value: object, schema: Json) -> object:
    """What a model plainly meant: "#12" for 12, and a list for a summary's section."""
    if schema.get("type") == "integer":
        if isinstance(value, str) and value.lstrip("#").isdecimal() and len(value) <= _MOST_DIGITS:
            return int(value.lstrip("#"))
        if isinstance(value, float) and value.is_integer():
            return int(value)
    if name in summary_format.ARGUMENTS and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(f"- {item}" for item in value)
    return value
