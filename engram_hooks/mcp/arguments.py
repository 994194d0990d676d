"""Checking a call's arguments, with errors that say how to fix the call."""

import re

import jsonschema

from engram_hooks import names
from engram_hooks.errors import InvalidInput
from engram_hooks.operations import closing
from engram_hooks.protocol import limits, summaries
from engram_hooks.protocol.text import one_line
from engram_hooks.values import Json

# Any call may carry these: PreToolUse adds the first two, and prompts written for Engram pass `project` to all.
_UNLISTED: Json = {name: {"type": "string"} for name in ("agent_id", "effect", "project")}
_UPSTREAM = ("match_mode", "capture_prompt", "compact", "offset")
_REFERENCES = {"continues", "closes", "ids"}
_MOST_UNKNOWN = 3
_MOST_DIGITS = 18


def checked(tool: Json, given: object) -> Json:
    if not isinstance(given, dict):
        raise InvalidInput("The arguments must be an object.")
    schema = tool["inputSchema"]
    properties = _UNLISTED | schema["properties"]
    if tool["name"] == "mem_search":
        properties["offset"] = {"type": "integer", "minimum": 0, "maximum": limits.RESULTS - 1}
    given = {name: value for name, value in given.items() if name not in ignored(tool, given)}
    arguments = {
        name: _coerced(name, value, properties.get(name, {})) for name, value in given.items() if value is not None
    }
    _refuse_markup(arguments, properties)
    if tool["name"] == names.DONE_TOOL and "." in str(arguments.get("id")):
        arguments["id"], arguments["step"] = closing.reference(arguments["id"])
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


def ignored(tool: Json, given: object) -> list[str]:
    """The arguments that only upstream Engram's tools have a use for."""
    if not isinstance(given, dict):
        return []
    return [name for name in _UPSTREAM if name in given and (tool["name"], name) != ("mem_search", "offset")]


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
    if name in summaries.ARGUMENTS and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(f"- {item}" for item in value)
    return value
