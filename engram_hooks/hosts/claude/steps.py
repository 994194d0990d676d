"""What one transcript record means, in terms that do not depend on the client's format.

The format is undocumented and changes often, so nothing here trusts a field's presence or type:
a record that does not have the expected shape means nothing.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from engram_hooks.hosts.claude import names
from engram_hooks.hosts.claude.compactions import compacted_text
from engram_hooks.hosts.claude.prompts import NOTICES, typed_text
from engram_hooks.steps import Kind, Step
from engram_hooks.values import Json

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_FOLLOWED = (*_EDITS, *_SHELLS, "TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode")
_COMMIT_MESSAGE = (
    r"""(?:^|[;&\n] {0,9})git [^\n"']{0,200}?commit [^\n"']{0,80}?-\w{0,4}m """
    r"""(?:"\$\(cat <<.{1,20}\n(.+)|"([^\n"]+)|'([^\n']+)|([\w.-]+))"""
)


def string(source: object, name: str) -> str:
    value = source.get(name) if isinstance(source, dict) else None
    return value if isinstance(value, str) else ""


def moment(record: Json) -> float:
    try:
        return datetime.fromisoformat(string(record, "timestamp")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def blocks(holder: object, name: str = "content") -> list[Json]:
    content = holder.get(name) if isinstance(holder, dict) else None
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _text(holder: object, name: str = "content") -> str:
    return "\n".join(string(block, "text") for block in blocks(holder, name) if block.get("type") == "text").strip()


def needs_result(call: Json) -> bool:
    return string(call, "name") in _FOLLOWED or bool(names.own_tool(string(call, "name")))


def of_assistant(record: Json) -> Iterator[Step]:
    message = record.get("message")
    if text := _text(message):
        if record.get("isApiErrorMessage"):
            yield Step(kind=Kind.API_ERROR, text=text)
        elif string(message, "model") != "<synthetic>":
            yield Step(kind=Kind.ANSWER, text=text)
    for block in blocks(message):
        name = string(block, "name")
        # Looking things up in memory is not work, whichever server it goes to.
        if block.get("type") == "tool_use" and name != "ToolSearch" and "__mem_" not in name:
            yield Step(kind=Kind.CALL)


def of_user(record: Json) -> Step | None:
    """For a `user` record that carries no tool result. Few of them are a person."""
    text, turn = _text(record.get("message")), string(record, "uuid")
    if record.get("isCompactSummary"):
        return Step(kind=Kind.COMPACTION, text=compacted_text(text), id=turn)
    if text.startswith("Stop hook feedback:"):
        return Step(kind=Kind.HOLD)
    if text.startswith("[Request interrupted"):
        return Step(kind=Kind.INTERRUPT)
    if record.get("isMeta"):
        return None
    if text.startswith(NOTICES) or string(record.get("origin"), "kind") not in ("", "human"):
        return Step(kind=Kind.NOTICE)
    if not text and any(block.get("type") == "image" for block in blocks(record.get("message"))):
        text = "[image]"
    request = typed_text(text)
    return Step(kind=Kind.REQUEST, text=request, id=turn) if request else None


def of_attachment(record: Json) -> Step | None:
    attachment = record.get("attachment")
    kind = string(attachment, "type")
    if kind == "hook_additional_context" and "Stop" in (
        string(attachment, "hookEvent"),
        string(attachment, "hookName"),
    ):
        return Step(kind=Kind.HOLD)
    if kind == "queued_command" and isinstance(attachment, dict) and attachment.get("commandMode") in (None, "prompt"):
        # Typed while the model was working, so it never became a `user` record.
        return of_user(attachment | {"uuid": record.get("uuid"), "message": {"content": attachment.get("prompt")}})
    return None


def of_result(call: Json, result: Json) -> Iterator[Step]:
    name, given, failed = string(call, "name"), call.get("input"), bool(result.get("is_error"))
    if tool := names.own_tool(name):
        yield Step(kind=Kind.MEMORY_CALL, text=tool, failed=failed, detail=_text(result))
    elif name in _SHELLS:
        yield from _of_command(string(given, "command"), _text(result), failed)
    elif name == "ExitPlanMode":
        if plan := string(given, "plan"):
            yield Step(kind=Kind.PLAN, text=plan, failed=failed)
    elif failed:
        return
    elif name in _EDITS:
        path = string(given, "file_path") or string(given, "notebook_path")
        if "/.claude/plans/" in path.replace("\\", "/"):
            if plan := string(given, "content"):
                yield Step(kind=Kind.PLAN, text=plan, failed=True)
        elif path and "/.claude/projects/" not in path.replace("\\", "/"):  # the client's own memory
            yield Step(kind=Kind.EDIT, text=path)
    elif name == "TodoWrite":
        items = enumerate(blocks(given, "todos"))
        tasks = [
            Step(kind=Kind.TASK, id=f"todo {n}", text=string(t, "content"), detail=string(t, "status"))
            for n, t in items
        ]
        yield Step(kind=Kind.TASKS, tasks=tasks)
    elif name == "TaskCreate":
        number = re.search(r"#(\w{1,40})", _text(result))
        yield Step(kind=Kind.TASK, id=number[1] if number else string(call, "id"), text=string(given, "subject"))
    elif name == "TaskUpdate" and isinstance(given, dict):
        yield Step(
            kind=Kind.TASK, id=str(given.get("taskId")), text=string(given, "subject"), detail=string(given, "status")
        )


def _of_command(command: str, output: str, failed: bool) -> Iterator[Step]:
    if failed and output.startswith(("The user doesn't want", "[Request interrupted", "Permission to use")):
        return  # it never ran
    yield Step(kind=Kind.COMMAND, text=command, failed=failed, detail=output if failed else "")
    if "git" not in command or not any(verb in command for verb in ("commit", "cherry-pick", "revert")):
        return
    made = re.findall(r"(?m)^\[[^\n\]]{1,200} ([0-9a-f]{7,64})\] (.*)", output)
    for sha, subject in made:
        yield Step(kind=Kind.COMMIT, text=subject, detail=sha)
    # `git commit -q` prints nothing, so the subject comes from the command.
    silent = not (made or failed or "--dry-run" in command or "nothing to commit" in output)
    if silent and (message := re.search(_COMMIT_MESSAGE, command)):
        yield Step(kind=Kind.COMMIT, text=message[message.lastindex or 0])
