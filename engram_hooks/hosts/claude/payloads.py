"""A hook's payload, as one small typed value. Unknown fields are ignored."""

import zlib

from engram_hooks.errors import Excluded, InvalidInput
from engram_hooks.events import Ending, Event, Start
from engram_hooks.files import parse_json
from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.claude.compactions import summary_part
from engram_hooks.hosts.claude.prompts import typed_text, without_pastes
from engram_hooks.protocol import limits
from engram_hooks.values import Json

# Field: its type, and the commands that cannot work without it.
FIELDS: dict[str, tuple[type, tuple[str, ...]]] = {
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
JSON_TYPES = {str: "string", dict: "object", bool: "boolean", list: "array"}
_ENDINGS = {
    "clear": Ending.CLEARED,
    "prompt_input_exit": Ending.EXITED,
    "logout": Ending.LOGGED_OUT,
    "resume": Ending.SWITCHED,
}
_STARTS = {
    "startup": Start.NEW,
    "clear": Start.CLEARED,
    "resume": Start.RESUMED,
    "fork": Start.FORKED,
    "compact": Start.COMPACTED,
}
_OTHERS_FIELDS = ("workspace_roots", "cursor_version", "hookEventName", "sessionId")
_OTHERS_EVENTS = ("Before", "After", "PreCompress")
_LONGEST_IDLE = 1e9


def parse(command: str, data: bytes) -> Event:
    if len(data) > limits.MESSAGE_BYTES:
        raise InvalidInput("The payload is over the limit of 32 MB.")
    if not data.strip():
        raise InvalidInput("The payload is empty.")
    raw = parse_json(data, "The payload")
    if not isinstance(raw, dict):
        raise InvalidInput("The payload is not a JSON object.")
    if _is_from_another_host(raw):
        raise Excluded("the payload is from a host that is not supported")
    for name, (kind, needed_by) in FIELDS.items():
        if raw.get(name) is None:
            if command in needed_by:
                raise InvalidInput(f"The payload has no {name}.")
            raw[name] = kind()
        elif not isinstance(raw[name], kind):
            raise InvalidInput(f"The payload's {name} must be of type {JSON_TYPES[kind]}.")
    if raw["hook_event_name"] not in ("", names.EVENTS[command]):
        raise InvalidInput(f"The payload is not for {names.EVENTS[command]}, which `{command}` handles.")
    if any("\0" in raw[name] for name in ("cwd", "transcript_path")):
        raise InvalidInput("The payload has a path with a NUL character.")
    idle = raw.get("seconds_since_last_response")
    if not (isinstance(idle, int | float) and 0 < idle < _LONGEST_IDLE):
        idle = 0
    prompt, typed = without_pastes(typed_text(raw["prompt"]))
    return Event(
        host=names.HOST,
        command=command,
        checksum=zlib.crc32(data),
        session_id=limits.checked_session_id(raw["session_id"]),
        transcript=raw["transcript_path"],
        cwd=raw["cwd"],
        folder=environment.project_folder() or raw["cwd"] or ".",
        attended=environment.attended(),
        pid=environment.client_pid(),
        subagent=raw["agent_id"],
        agent_type=raw["agent_type"],
        planning=raw["permission_mode"] == "plan",
        start=_STARTS.get(raw["source"], Start.UNKNOWN),
        idle_seconds=idle,
        prompt=prompt,
        typed=typed,
        tool=names.own_tool(raw["tool_name"]),
        lacks_allow_rule=raw["tool_name"].startswith(names.PLUGIN_TOOL_PREFIX),  # a plugin cannot add rules
        arguments=raw["tool_input"],
        continued=raw["stop_hook_active"],
        answer=raw["last_assistant_message"],
        agents_running=any(map(_is_running_agent, raw["background_tasks"])),
        compacted=summary_part(raw["compact_summary"]),
        ending=_ENDINGS.get(raw["reason"], Ending.CLOSED),
    )


def _is_from_another_host(raw: Json) -> bool:
    """Cursor and others run the hooks in Claude Code's settings, with fields and event names of their own."""
    event = str(raw.get("hook_event_name") or "")
    return not raw.keys().isdisjoint(_OTHERS_FIELDS) or event[:1].islower() or event.startswith(_OTHERS_EVENTS)


def _is_running_agent(task: object) -> bool:
    if not isinstance(task, dict) or task.get("status") in ("completed", "failed", "killed", "stopped"):
        return False
    return task.get("type") in ("subagent", "workflow")  # a teammate counts as running even while it is idle
