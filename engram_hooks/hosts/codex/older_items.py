"""Codex's older format, turned into the items of the present one.

That format has an event of its own for each kind of item. Some versions, and `codex exec`, leave the events out, and
then only the `response_item` records tell what happened. Codex keeps a thread in the older format when it is resumed.
"""

import re

from engram_hooks.files import Json
from engram_hooks.hosts.json_lines import blocks, inner, parsed, string

SHELLS = ("exec_command", "shell_command", "shell")
_EXIT_CODE = r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$"
_STILL_RUNNING = r"(?m)^Process running with session ID (\d{1,18})$"
_PATCHED_FILE = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?"
_INJECTED = r"\s*(?:<[a-z]+[_ ][\w =\"'-]{1,200}>|<(?:skill|image)\b|# AGENTS\.md instructions)"


def of_event(event: Json) -> Json:
    """Empty if the event is no item."""
    kind, id = string(event, "type"), string(event, "call_id")
    if kind == "user_message":
        attached = [{"type": "image", "path": path} for path in _list(event, "local_images")]
        attached += [{"type": "image"} for _ in _list(event, "images")]
        return {"type": "UserMessage", "content": [*blocks(event, "message"), *attached]}
    if kind == "agent_message":
        return {"type": "AgentMessage", "content": blocks(event, "message"), "phase": event.get("phase")}
    if kind == "exec_command_end":
        return event | {"type": "CommandExecution", "id": id}
    if kind == "patch_apply_end":
        return {"status": "completed" if event.get("success") else "failed"} | event | {"type": "FileChange", "id": id}
    if kind == "mcp_tool_call_end":
        return _of_tool_call(event) | {"id": id}
    if kind == "collab_agent_spawn_end":
        return event | {"type": "CollabAgentToolCall", "tool": "spawn_agent", "id": id}
    if kind == "web_search_end":
        return event | {"type": "WebSearch", "id": id}
    if kind == "entered_review_mode":
        return event | {"type": "EnteredReviewMode"}
    return {}


def _list(event: Json, name: str) -> list[object]:
    found = event.get(name)
    return found if isinstance(found, list) else []


def _of_tool_call(event: Json) -> Json:
    result = inner(event.get("result"), "Ok")
    status = "completed" if result and not result.get("isError") else "failed"
    error = {"message": string(event.get("result"), "Err")}
    return inner(event, "invocation") | {"type": "McpToolCall", "status": status, "result": result, "error": error}


def of_message(message: Json) -> Json:
    """For a `response_item`. Empty for what the client has injected in the person's name."""
    texts = [string(block, "text") for block in blocks(message)]
    if message.get("role") == "assistant":
        return {"type": "AgentMessage", "content": "\n".join(texts), "phase": message.get("phase")}
    typed = "\n".join(text for text in texts if text and not re.match(_INJECTED, text))
    if message.get("role") == "user" and typed:
        return {"type": "UserMessage", "content": typed}
    return {}


def arguments_of(call: Json) -> Json:
    return parsed(string(call, "arguments").encode(errors="replace"))


def process_of(output: Json) -> str:
    """For a command that has not ended, the number by which the model asks for more of its output."""
    found = re.search(_STILL_RUNNING, _parts(output)[0])
    return found[1] if found else ""


def of_call(call: Json, outputs: list[Json], cwd: str) -> Json:
    """For a command or a patch whose end has no event. Empty if the last of the outputs does not say how it ended."""
    heading, text = _parts(outputs[-1])
    item: Json = {"id": string(call, "call_id")}
    if call.get("name") == "apply_patch":
        patch = string(call, "input") or string(arguments_of(call), "input")
        status = "completed" if "Success. Updated" in text else "failed"
        return item | {"type": "FileChange", "changes": _changes(patch, cwd), "status": status, "stderr": text}
    exit_code = re.search(_EXIT_CODE, heading)
    if exit_code is None:
        return {}
    given = arguments_of(call)
    item |= {"command": given.get("cmd") or given.get("command"), "cwd": string(given, "workdir")}
    item["aggregated_output"] = "".join(_parts(each)[1] for each in outputs)
    return item | {"type": "CommandExecution", "exit_code": int(exit_code[1])}


def _parts(output: Json) -> tuple[str, str]:
    """What the client says of a call, and what the call printed."""
    text = "".join(string(block, "text") for block in blocks(output, "output"))
    if wrapped := parsed(text.encode(errors="replace")):
        return f"Exit code: {inner(wrapped, 'metadata').get('exit_code')}", string(wrapped, "output")
    heading, found, printed = text.partition("\nOutput:")
    return (heading, printed.removeprefix("\n")) if found else (text, text)


def _changes(patch: str, cwd: str) -> Json:
    def whole(path: str) -> str:
        path = path.strip()
        return path if not path or path.startswith("/") or path[1:2] == ":" else f"{cwd}/{path}"

    found = re.findall(_PATCHED_FILE, patch)
    return {whole(path): {"type": action.lower(), "move_path": whole(target)} for action, path, target in found}
