"""The export format and upstream Engram's, as JSON Schema, and the check of a file against them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

import jsonschema

from engram_hooks.errors import InvalidInput
from engram_hooks.files import Json
from engram_hooks.privacy.redaction import MARK
from engram_hooks.store.closings import ClosingState
from engram_hooks.store.facts import FactKind
from engram_hooks.store.memories import AUTHORED, Compaction, Outdated, RuleSource
from engram_hooks.store.turns import Stopped
from engram_hooks.text import limits, note_format
from engram_hooks.text.strings import one_line

NAME, VERSION = "engram-hooks", 2

_TEXT: Json = {"type": "string"}
_MAYBE: Json = {"type": ["string", "null"]}
_FLAG: Json = {"type": "boolean"}
_WHOLE: Json = {"type": "integer", "minimum": 1, "maximum": 2**40}

CLOSING_FIELDS = ("uid", "step", "state", "reason", "session_id", "withdrawn")
EDIT_FIELDS = ("path", "deleted", "head", "fingerprint")


def _object(required: Json, optional: Json | None = None) -> Json:
    return {"type": "object", "required": list(required), "properties": required | (optional or {})}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


_TURN = _object(
    dict.fromkeys(("at", "request", "answer"), _TEXT),
    dict.fromkeys(("key", "parent", "error", "answered_at"), _TEXT)
    | {"number": _WHOLE, "rewound": _FLAG, "stopped": {"enum": list(map(str, Stopped))}}
    | {"remarks": _list(_object({"at": _TEXT, "text": _TEXT}))},
)
_DETAILS = dict.fromkeys(("description", "tool", "folder", "program", "culprit"), _TEXT)
_DETAILS |= {"amends": _FLAG, "merges": _FLAG, "targets": _list(_TEXT), "lines": _list(_TEXT)}
_DETAILS |= {"tasks": _list(_object({"id": _TEXT, "text": _TEXT, "started": _FLAG}))}
_JOURNAL_FACT = _object(
    {"kind": {"enum": list(map(str, FactKind))}, "at": _TEXT},
    dict.fromkeys(("text", "result", "key"), _TEXT) | {"by_subagent": _FLAG, "details": _object({}, _DETAILS)},
)
_STEPS = _list(_object({"number": _WHOLE, "text": _TEXT})) | {"type": ["array", "null"]}
_LIST = _object({"at": _TEXT, "steps": _STEPS}, {"branch": _TEXT, "plan": _TEXT})  # of a summary
_SECTIONS: Json = {"sections": {"type": "object", "additionalProperties": _TEXT}}
_AUTHORS: Json = {"authors": _object({}, dict.fromkeys(AUTHORED, _MAYBE)) | {"additionalProperties": False}}
_REVISION = _object({"revision": _WHOLE, "updated_at": _TEXT, "title": _TEXT, "content": _TEXT}, _SECTIONS | _AUTHORS)
_PAUSES = _list(_object({"began": _TEXT}, {"ended": _MAYBE}))
_NAME = _TEXT | {"minLength": 1}
_FACT = {"handoff": _TEXT, "at": _TEXT}
OPEN_WORK_PARTS = ("closings", "edits")
OWN = {
    "projects": _object(
        {"uid": _TEXT, "name": _TEXT},
        {"aliases": _list(_TEXT), "parent": _MAYBE, "subfolder": _MAYBE, "off": _FLAG, "pauses": _PAUSES},
    ),
    "disabled": _object({"session": _TEXT, "pauses": _PAUSES}),
    "sessions": _object(
        {"id": _TEXT, "project": _TEXT, "started_at": _TEXT, "active_at": _TEXT, "weight": {"enum": [0, 1, 2]}},
        {"root": _TEXT, "branch": _TEXT, "head": _TEXT, "ending": _TEXT, "host": _TEXT, "attended": _FLAG}
        | {"taken_over_at": _TEXT, "profile": _TEXT},
    ),
    "memories": _object(
        dict.fromkeys(("uid", "project", "title", "content", "created_at", "updated_at"), _TEXT)
        | {
            "type": {"enum": [*note_format.TYPES, *note_format.OTHER_KINDS]},
            "scope": {"enum": list(note_format.SCOPES)},
        },
        dict.fromkeys(("session", "topic_key", "promoted_to", "deleted_at"), _MAYBE)
        | {"id": _WHOLE, "revision": _WHOLE, "revisions": _list(_REVISION), "root": _TEXT}
        | {"changed_at": _TEXT, "profile": _TEXT}
        | {"standing": {"enum": [None, *(each.value for each in (*Outdated, *Compaction, *RuleSource))]}}
        | {"turns": _list(_TURN), "facts": _list(_JOURNAL_FACT), "list": _LIST}
        | _SECTIONS
        | _AUTHORS
        | {"files": {"type": "object", "additionalProperties": _TEXT}},
    ),
    "closings": _object(
        _FACT
        | dict.fromkeys(("step", "reason", "session_id"), _TEXT)
        | {"uid": _NAME, "state": {"enum": list(map(str, ClosingState))}, "cause": _MAYBE, "withdrawn": _FLAG}
    ),
    "edits": _object(_FACT | dict.fromkeys(("root", "path", "head", "fingerprint"), _TEXT) | {"deleted": _FLAG}),
    "rule_news": _object({"rule": _TEXT}),  # changes that the person has yet to hear of
    "waiting": _object({"rule": _TEXT}),  # imported, and not put in force
    "erased": _object({"key": _TEXT, "at": _TEXT}),
}
MANIFEST = {"chunks": _object({"id": _TEXT}, {"created_at": _MAYBE})}
MUTATIONS = {"mutations": _object({"entity": _TEXT, "op": _TEXT}, {"entity_key": _MAYBE, "payload": _MAYBE})}
UPSTREAM = {
    "sessions": _object(
        {"id": _TEXT}, dict.fromkeys(("project", "directory", "started_at", "ended_at", "summary"), _MAYBE)
    ),
    "observations": _object(
        {"id": _WHOLE, "content": _TEXT, "created_at": _TEXT},
        dict.fromkeys(("session_id", "type", "title", "project", "scope", "topic_key", "sync_id"), _MAYBE)
        | dict.fromkeys(("updated_at", "deleted_at"), _MAYBE)
        | {"place": _TEXT},  # ours, to name the chunk of a sync folder in an error
    ),
    "prompts": {"type": "object"},
    "relations": {"type": "object"},
}


def check(document: Json, lists: Mapping[str, Json]) -> None:
    """Raise for the first item that breaks its schema, with its place. A missing or null list becomes empty."""
    for name, schema in lists.items():
        if document.get(name) is None:
            document[name] = []
        if not isinstance(document[name], list):
            raise InvalidInput(f"$.{name} must be a list.")
        validator = jsonschema.Draft202012Validator(schema)
        for number, item in enumerate(document[name]):
            if error := jsonschema.exceptions.best_match(validator.iter_errors(item)):
                raise InvalidInput(f"$.{name}[{number}]{error.json_path[1:]}: {_problem(error)}.")


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}") from None
    except UnicodeEncodeError:
        raise InvalidInput(f"{place}: an identifier is not valid Unicode.") from None


def _problem(error: jsonschema.ValidationError) -> str:
    if error.validator in ("type", "enum"):  # the library's message quotes the value, which could be a secret
        return f"must be {error.validator_value}"
    return one_line(error.message, limit=120)


def within(limit: int, name: str, text: str) -> str:
    """Text was within its limit when it was saved, but a mark can be longer than the secret that it replaced."""
    limits.within(limit, name, text.replace(MARK, "*"))
    return text


def written(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat().replace("+00:00", "Z")


def moment(item: Json, field: str) -> float:
    """A time with no zone is UTC."""
    try:
        parsed = datetime.fromisoformat(item[field].strip())
        if not 1970 <= parsed.year < 3000:
            raise ValueError
        return round(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp(), ndigits=6)
    except ValueError:
        raise InvalidInput(f"{field} is not a time such as 2026-01-31T09:30:00Z.") from None
