"""The JSON Schema of each list in an export of version 1, which 0.1.0, 0.2.0 and 0.3.0 all wrote, each with more."""

from engram_hooks.migrations.old_store import Row

_TEXT: Row = {"type": "string"}
_NAME: Row = {"type": "string", "minLength": 1}
_MAYBE: Row = {"type": ["string", "null"]}
_FLAG: Row = {"type": "boolean"}
_NUMBER: Row = {"type": "number"}
_COUNT: Row = {"type": "integer", "minimum": 0, "maximum": 2**40}
_WHOLE: Row = _COUNT | {"minimum": 1}
_TEXTS_BY_NAME: Row = {"type": "object", "additionalProperties": _TEXT}


def _object(required: Row, optional: Row | None = None) -> Row:
    return {"type": "object", "required": list(required), "properties": required | (optional or {})}


def _list(items: Row) -> Row:
    return {"type": "array", "items": items}


def _each(names: str, schema: Row) -> Row:
    return dict.fromkeys(names.split(), schema)


def _one_of(names: str) -> Row:
    return {"enum": names.split()}


def _record_items(texts: str, more: Row | None = None) -> Row:
    return _list(_object({}, _each(texts, _TEXT) | {"at": _NUMBER} | (more or {})))


_RECORD = _object(
    {"version": {"enum": [2]}},
    _each("title first piece asked answering said stopped error plan plan_state", _TEXT)
    | _each("said_at finished_at planned_at worked_at summarised_edit_at", _NUMBER)
    | {
        "earlier": _record_items("asked outcome"),
        "remarks": _record_items("text"),
        "actions": _record_items("id text result order"),
        "checks": _record_items("command tool folder outcome", {"lines": _list(_TEXT), "edits_since": _COUNT}),
        "attempts": _record_items("program culprit command error instead"),
        "decisions": _list(_TEXT),
        "tasks": _record_items("id text"),
        "files": _record_items("path", {"deleted": _FLAG}),
        "commits": _record_items("hash subject"),
    },
)
_WRITTEN_TEXT = {"sections": _TEXTS_BY_NAME, "authors": {"type": "object", "additionalProperties": _MAYBE}}
_PAUSES = _list(_object({"began": _TEXT}, {"ended": _MAYBE}))
_KEYS = _list(_NAME) | {"minItems": 1}
_FACT = _each("handoff at", _TEXT)
_TYPES = "decision bugfix discovery pattern config preference instruction summary compaction automatic"
_STANDINGS = [None, "past", "superseded", "unconfirmed", "current", "typed", "reported"]

LISTS = {
    "projects": _object(
        _each("uid name", _TEXT),
        _each("parent subfolder", _MAYBE) | {"aliases": _list(_TEXT), "off": _FLAG, "pauses": _PAUSES},
    ),
    "disabled": _object({"session": _TEXT, "pauses": _PAUSES}),
    "sessions": _object(
        _each("id project started_at active_at", _TEXT) | {"weight": {"enum": [0, 1, 2]}},
        _each("root branch head ending host", _TEXT) | {"attended": _FLAG},
    ),
    "memories": _object(
        _each("uid project title content created_at updated_at", _TEXT)
        | {"type": _one_of(_TYPES), "scope": _one_of("project personal")},
        _each("session topic_key promoted_to deleted_at", _MAYBE)
        | _each("id revision", _WHOLE)
        | _WRITTEN_TEXT
        | {"root": _TEXT, "lapsed": _FLAG, "standing": {"enum": _STANDINGS}, "files": _TEXTS_BY_NAME, "record": _RECORD}
        | {"turns": _list(_object({"number": _WHOLE} | _each("at request answer", _TEXT)))}
        | {"revisions": _list(_object({"revision": _WHOLE} | _each("updated_at title content", _TEXT), _WRITTEN_TEXT))},
    ),
    "threads": _object(
        _each("handoff branch", _TEXT)
        | {"sessions": _list(_TEXT)}
        | {"steps": _list(_object({"number": _WHOLE} | _each("text state reason source changed_at", _TEXT)))},
        _each("closed_at reopened_at", _TEXT) | {"joined_to": _MAYBE, "untracked": _list(_TEXT)},
    ),
    "step_lists": _object(
        _FACT
        | _each("branch goal", _TEXT)
        | {"uid": _NAME, "keys": _KEYS, "checksum": _COUNT, "withdrawn": _FLAG}
        | {"joining": _one_of("said guessed unable")}
        | {"steps": _list(_object({"number": _WHOLE, "text": _TEXT})) | {"type": ["array", "null"]}}
    ),
    "closings": _object(
        _FACT
        | _each("step reason session_id", _TEXT)
        | {"uid": _NAME, "state": {"enum": ["open", "set aside", "done"]}, "withdrawn": _FLAG},
        {"cause": _MAYBE},
    ),
    "edits": _object(_FACT | _each("root path head fingerprint", _TEXT) | {"deleted": _FLAG}),
    "links": _object(_FACT | {"keys": _KEYS}),
    "erased": _object(_each("key at", _TEXT)),
}
