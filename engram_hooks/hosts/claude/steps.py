"""What one transcript record means, in terms that do not depend on the client's format.

The format is undocumented and changes often, so nothing here trusts a field's presence or type:
a record that does not have the expected shape means nothing.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from engram_hooks.hosts.claude import names
from engram_hooks.protocol.text import FRAME, without_blocks
from engram_hooks.values import Json, Value

# Kinds of step. The first two open a turn.
REQUEST, COMPACTION = "request", "compaction"
ANSWER, CALL, EDIT, COMMAND, COMMIT, PLAN = "answer", "call", "edit", "command", "commit", "plan"
TASK, TASKS, MEMORY_CALL = "task", "tasks", "memory call"
HOLD, NOTICE, INTERRUPT, API_ERROR = "hold", "notice", "interrupt", "api error"

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_FOLLOWED = (*_EDITS, *_SHELLS, "TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode")
_MACHINE_TEXT = ("<local-command-", "<bash-", "<user-prompt-submit-hook", "Caveat: The messages below")
_NOTICES = ("<task-notification", "<teammate-message", "<agent-notification")
_HOUSEKEEPING = (
    "clear",
    "compact",
    "exit",
    "model",
    "resume",
    "rename",
    "config",
    "mcp",
    "plugin",
    "effort",
    "add-dir",
)
_PREAMBLE = "This session is being continued from a previous conversation"
_COMMIT_MESSAGE = (
    r"""(?:^|[;&\n] {0,9})git [^\n"']{0,200}?commit [^\n"']{0,80}?-\w{0,4}m """
    r"""(?:"\$\(cat <<.{1,20}\n(.+)|"([^\n"]+)|'([^\n']+)|([\w.-]+))"""
)
_CLOSINGS = (
    "\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where we left",
    "\nContinue the conversation from where it left off",
    "\nThe messages after this summary are the most recent",
    "\nRecent messages are preserved verbatim",
)


class Step(Value):
    kind: str
    text: str = ""
    detail: str = ""  # a failed command's output, a commit's hash, a task's status
    id: str = ""  # of a turn or a task
    failed: bool = False
    tasks: Sequence["Step"] = ()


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
            yield Step(kind=API_ERROR, text=text)
        elif string(message, "model") != "<synthetic>":
            yield Step(kind=ANSWER, text=text)
    for block in blocks(message):
        name = string(block, "name")
        # Looking things up in memory is not work, whichever server it goes to.
        if block.get("type") == "tool_use" and name != "ToolSearch" and "__mem_" not in name:
            yield Step(kind=CALL)


def of_user(record: Json) -> Step | None:
    """For a `user` record that carries no tool result. Few of them are a person."""
    text, turn = _text(record.get("message")), string(record, "uuid")
    if record.get("isCompactSummary"):
        return Step(kind=COMPACTION, text=compacted_text(text), id=turn)
    if text.startswith("Stop hook feedback:"):
        return Step(kind=HOLD)
    if text.startswith("[Request interrupted"):
        return Step(kind=INTERRUPT)
    if record.get("isMeta"):
        return None
    if text.startswith(_NOTICES) or string(record.get("origin"), "kind") not in ("", "human"):
        return Step(kind=NOTICE)
    if not text and any(block.get("type") == "image" for block in blocks(record.get("message"))):
        text = "[image]"
    request = typed_text(text)
    return Step(kind=REQUEST, text=request, id=turn) if request else None


def of_attachment(record: Json) -> Step | None:
    attachment = record.get("attachment")
    kind = string(attachment, "type")
    if kind == "hook_additional_context" and "Stop" in (
        string(attachment, "hookEvent"),
        string(attachment, "hookName"),
    ):
        return Step(kind=HOLD)
    if kind == "queued_command" and isinstance(attachment, dict) and attachment.get("commandMode") in (None, "prompt"):
        # Typed while the model was working, so it never became a `user` record.
        return of_user(attachment | {"uuid": record.get("uuid"), "message": {"content": attachment.get("prompt")}})
    return None


def typed_text(text: str) -> str:
    """What the person asked, without what the client or a hook put around it."""
    text = without_blocks(text, "ide_opened_file", "ide_selection", "ide_diagnostics", "system-reminder", FRAME).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = (_between(text, tag) for tag in ("command-name", "command-args"))
        # A command that runs in the client opens with its name; one that prompts the model, with its message.
        if not name or name.lstrip("/") in _HOUSEKEEPING or (text.startswith("<command-name>") and not arguments):
            return ""
        return f"/{name.lstrip('/')} {arguments}".strip()
    return "" if text.startswith((*_MACHINE_TEXT, *_NOTICES, _PREAMBLE)) else text


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def compacted_text(text: str) -> str:
    """A compaction summary without the client's preamble, the analysis, and the closing orders."""
    if text.startswith((_PREAMBLE, "Analysis:", "Summary:")):
        opening = re.search(r"(?m)(?:^|(?<=\. ))Summary:", text)
        text = text[opening.end() :] if opening else text.partition("\n")[2]
        text = without_blocks(text, "system-reminder")
    ends = [end for closing in _CLOSINGS if (end := text.rfind(closing)) >= 0]
    return text[: min(ends, default=None)].strip()


def of_result(call: Json, result: Json) -> Iterator[Step]:
    name, given, failed = string(call, "name"), call.get("input"), bool(result.get("is_error"))
    if tool := names.own_tool(name):
        yield Step(kind=MEMORY_CALL, text=tool, failed=failed, detail=_text(result))
    elif name in _SHELLS:
        yield from _of_command(string(given, "command"), _text(result), failed)
    elif name == "ExitPlanMode":
        if plan := string(given, "plan"):
            yield Step(kind=PLAN, text=plan, failed=failed)
    elif failed:
        return
    elif name in _EDITS:
        path = string(given, "file_path") or string(given, "notebook_path")
        if "/.claude/plans/" in path.replace("\\", "/"):
            if plan := string(given, "content"):
                yield Step(kind=PLAN, text=plan, failed=True)
        elif path and "/.claude/projects/" not in path.replace("\\", "/"):  # the client's own memory
            yield Step(kind=EDIT, text=path)
    elif name == "TodoWrite":
        items = enumerate(blocks(given, "todos"))
        tasks = [
            Step(kind=TASK, id=f"todo {n}", text=string(t, "content"), detail=string(t, "status")) for n, t in items
        ]
        yield Step(kind=TASKS, tasks=tasks)
    elif name == "TaskCreate":
        number = re.search(r"#(\w{1,40})", _text(result))
        yield Step(kind=TASK, id=number[1] if number else string(call, "id"), text=string(given, "subject"))
    elif name == "TaskUpdate" and isinstance(given, dict):
        yield Step(
            kind=TASK, id=str(given.get("taskId")), text=string(given, "subject"), detail=string(given, "status")
        )


def _of_command(command: str, output: str, failed: bool) -> Iterator[Step]:
    if failed and output.startswith(("The user doesn't want", "[Request interrupted", "Permission to use")):
        return  # it never ran
    yield Step(kind=COMMAND, text=command, failed=failed, detail=output if failed else "")
    if "git" not in command or not any(verb in command for verb in ("commit", "cherry-pick", "revert")):
        return
    made = re.findall(r"(?m)^\[[^\n\]]{1,200} ([0-9a-f]{7,64})\] (.*)", output)
    for sha, subject in made:
        yield Step(kind=COMMIT, text=subject, detail=sha)
    # `git commit -q` prints nothing, so the subject comes from the command.
    silent = not (made or failed or "--dry-run" in command or "nothing to commit" in output)
    if silent and (message := re.search(_COMMIT_MESSAGE, command)):
        yield Step(kind=COMMIT, text=message[message.lastindex or 0])
