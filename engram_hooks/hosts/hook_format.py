"""The JSON that passes between a hook and its host. Claude Code defined it, and Codex has adopted it."""

import json
import zlib

from engram_hooks.errors import Excluded, InvalidInput
from engram_hooks.files import Json, parse_json
from engram_hooks.hosts.events import Event, Reply
from engram_hooks.text import limits

EVENTS = {
    "session-start": "SessionStart",
    "user-prompt": "UserPromptSubmit",
    "pre-tool-use": "PreToolUse",
    "subagent-start": "SubagentStart",
    "stop": "Stop",
    "pre-compact": "PreCompact",
    "post-compact": "PostCompact",
    "session-end": "SessionEnd",
}
# Field: its type, and the commands that cannot work without it.
_FIELDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "session_id": (str, tuple(EVENTS)),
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
_OTHERS_FIELDS = ("workspace_roots", "cursor_version", "hookEventName", "sessionId")
_OTHERS_EVENTS = ("Before", "After", "PreCompress")


def payload(command: str, data: bytes, never_sent: tuple[str, ...] = ()) -> Json:
    """With every field in `_FIELDS`, of its type. Unknown fields are ignored."""
    if len(data) > limits.MESSAGE_BYTES:
        raise InvalidInput("The payload is over the limit of 32 MB.")
    if not data.strip():
        raise InvalidInput("The payload is empty.")
    raw = parse_json(data, "The payload")
    if not isinstance(raw, dict):
        raise InvalidInput("The payload is not a JSON object.")
    if _is_from_another_host(raw):
        raise Excluded("the payload is from a host that is not supported")
    problems = []
    for name, (kind, needed_by) in _FIELDS.items():
        if raw.get(name) is None:
            if command in needed_by and name not in never_sent:
                problems.append(f"The payload has no {name}.")
            raw[name] = kind()
        elif not isinstance(raw[name], kind):
            problems.append(f"The payload's {name} must be of type {_JSON_TYPES[kind]}.")
    if problems:
        raise InvalidInput(" ".join(problems))
    if raw["hook_event_name"] not in ("", EVENTS[command]):
        raise InvalidInput(f"The payload is not for {EVENTS[command]}, which `{command}` handles.")
    if any("\0" in raw[name] for name in ("cwd", "transcript_path")):
        raise InvalidInput("The payload has a path with a NUL character.")
    limits.checked_session_id(raw["session_id"])
    return raw


def event(host: str, command: str, data: bytes, raw: Json) -> Event:
    """From the fields that every host fills alike. `raw` is the `payload` of `data`. The host sets the rest."""
    return Event(
        host=host,
        command=command,
        checksum=zlib.crc32(data),
        session_id=raw["session_id"],
        transcript=raw["transcript_path"],
        cwd=raw["cwd"],
        folder=raw["cwd"] or ".",
        subagent=raw["agent_id"],
        agent_type=raw["agent_type"],
        prompt=raw["prompt"],
        typed=raw["prompt"],
        arguments=raw["tool_input"],
        continued=raw["stop_hook_active"],
        answer=raw["last_assistant_message"],
    )


def _is_from_another_host(raw: Json) -> bool:
    """Cursor and others run the hooks in Claude Code's settings, with fields and event names of their own."""
    event = str(raw.get("hook_event_name") or "")
    return not raw.keys().isdisjoint(_OTHERS_FIELDS) or event[:1].islower() or event.startswith(_OTHERS_EVENTS)


def rendered(command: str, reply: Reply) -> str:
    specific: Json = {}
    if reply.context:
        specific["additionalContext"] = reply.context
    if reply.arguments is not None:
        specific["updatedInput"] = reply.arguments
    if reply.allow:
        specific["permissionDecision"] = "allow"
    if reply.deny:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    output: Json = {}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": EVENTS[command], **specific}
    if reply.block:
        output |= {"decision": "block", "reason": reply.block}
    if reply.notice:
        output["systemMessage"] = reply.notice
    return json.dumps(output) if output else ""
