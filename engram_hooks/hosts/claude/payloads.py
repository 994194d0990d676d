"""A hook's payload, as one small typed value. Unknown fields are ignored."""

import zlib

from engram_hooks.errors import InvalidInput
from engram_hooks.files import parse_json
from engram_hooks.hosts.claude import environment, names
from engram_hooks.protocol import limits
from engram_hooks.protocol.text import without_blocks
from engram_hooks.values import Json, Value

# Field: its type, and the commands that cannot work without it.
_FIELDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "session_id": (str, tuple(names.EVENTS)),
    "hook_event_name": (str, ()),
    "transcript_path": (str, ()),
    "cwd": (str, ()),
    "agent_id": (str, ()),
    "agent_type": (str, ()),
    "permission_mode": (str, ()),
    "source": (str, ()),
    "prompt": (str, ("user-prompt",)),
    "tool_name": (str, ("pre-tool-use",)),
    "tool_input": (dict, ("pre-tool-use",)),
    "stop_hook_active": (bool, ()),
    "last_assistant_message": (str, ()),
    "background_tasks": (list, ()),
    "compact_summary": (str, ("post-compact",)),
    "reason": (str, ()),
}
_JSON_TYPES = {str: "string", dict: "object", bool: "boolean", list: "array"}
_ENDINGS = {"clear": "cleared", "prompt_input_exit": "exited", "logout": "logged out", "resume": "left for another"}


class Event(Value):
    command: str
    checksum: int
    session_id: str
    transcript: str
    cwd: str
    folder: str  # where the session started
    attended: bool
    subagent: str
    agent_type: str
    planning: bool
    source: str
    idle_seconds: float
    prompt: str
    tool: str  # one of ours, or empty
    from_plugin: bool
    arguments: Json
    continued: bool  # this Stop follows one that a hook held
    answer: str
    agents_running: bool
    compacted: str
    ending: str


def parse(command: str, data: bytes) -> Event:
    if len(data) > limits.MESSAGE_BYTES:
        raise InvalidInput("The payload is over the limit of 32 MB.")
    if not data.strip():
        raise InvalidInput("The payload is empty.")
    raw = parse_json(data, "The payload")
    if not isinstance(raw, dict):
        raise InvalidInput("The payload is not a JSON object.")
    for name, (kind, needed_by) in _FIELDS.items():
        if raw.get(name) is None:
            if command in needed_by:
                raise InvalidInput(f"The payload has no {name}.")
            raw[name] = kind()
        elif not isinstance(raw[name], kind):
            raise InvalidInput(f"The payload's {name} must be of type {_JSON_TYPES[kind]}.")
    if raw["hook_event_name"] not in ("", names.EVENTS[command]):
        raise InvalidInput(f"The payload is not for {names.EVENTS[command]}, which `{command}` handles.")
    if any("\0" in raw[name] for name in ("cwd", "transcript_path")):
        raise InvalidInput("The payload has a path with a NUL character.")
    idle = raw.get("seconds_since_last_response")
    return Event(
        command=command,
        checksum=zlib.crc32(data),
        session_id=checked_session_id(raw["session_id"]),
        transcript=raw["transcript_path"],
        cwd=raw["cwd"],
        folder=environment.project_folder() or raw["cwd"] or ".",
        attended=environment.attended(),
        subagent=raw["agent_id"],
        agent_type=raw["agent_type"],
        planning=raw["permission_mode"] == "plan",
        source=raw["source"],
        idle_seconds=idle if isinstance(idle, int | float) and 0 < idle < 1e9 else 0,
        prompt=raw["prompt"],
        tool=names.own_tool(raw["tool_name"]),
        from_plugin=raw["tool_name"].startswith(names.PLUGIN_TOOL_PREFIX),
        arguments=raw["tool_input"],
        continued=raw["stop_hook_active"],
        answer=raw["last_assistant_message"],
        agents_running=any(map(_is_running_agent, raw["background_tasks"])),
        compacted=summary_part(raw["compact_summary"]),
        ending=_ENDINGS.get(raw["reason"], "closed"),
    )


def checked_session_id(id: str) -> str:
    if not (0 < len(id) <= 200 and id.isprintable()):
        raise InvalidInput("The session_id must be 1 to 200 printable characters.")
    return id


def _is_running_agent(task: object) -> bool:
    if not isinstance(task, dict) or task.get("status") in ("completed", "failed", "killed", "stopped"):
        return False
    return task.get("type") in ("subagent", "teammate", "workflow")


def summary_part(raw: str) -> str:
    """The summariser's answer without its analysis. Either part may quote the tags themselves."""
    if raw.lstrip().startswith("<analysis>") and "</analysis>" in raw:
        raw = raw.partition("</analysis>")[2]
    before, opened, rest = raw.partition("<summary>")
    if opened and (rest.rstrip().endswith("</summary>") or len(before) < 200):
        return (rest.rpartition("</summary>")[0] or rest).strip()
    return without_blocks(raw, "analysis").strip()


def schema(command: str) -> Json:
    """What `parse` requires, as JSON Schema, so that a debugging run can list every problem at once."""
    properties: Json = {
        name: {"type": _JSON_TYPES[kind] if command in needed_by else [_JSON_TYPES[kind], "null"]}
        for name, (kind, needed_by) in _FIELDS.items()
    }
    properties["hook_event_name"] = {"const": names.EVENTS[command]}
    required = [name for name, (_, needed_by) in _FIELDS.items() if command in needed_by]
    return {"type": "object", "properties": properties, "required": required}


def example(command: str, session_id: str, cwd: str, transcript: str = "", text: str = "") -> Json:
    """A payload like the client's, for debugging runs and the demo. `text` is the prompt, answer or summary."""
    particular: dict[str, Json] = {
        "session-start": {"source": "startup"},
        "user-prompt": {"prompt": text or "What did we do last time?"},
        "pre-tool-use": {"tool_name": names.TOOL_PREFIX + names.SUMMARY_TOOL, "tool_input": {}},
        "stop": {"stop_hook_active": False, "last_assistant_message": text},
        "pre-compact": {"trigger": "manual"},
        "post-compact": {"compact_summary": f"<summary>{text or 'An example summary.'}</summary>"},
        "session-end": {"reason": "prompt_input_exit"},
    }
    common = {"session_id": session_id, "transcript_path": transcript, "cwd": cwd}
    return common | {"hook_event_name": names.EVENTS[command]} | particular[command]
