"""What a finished item of a turn means. An item that does not have the expected shape means nothing."""

import shlex
from collections.abc import Callable

from engram_hooks.files import Json
from engram_hooks.hosts.codex import locations
from engram_hooks.hosts.entries import Entry, Kind, task_list
from engram_hooks.hosts.json_lines import blocks, inner, string, text_of
from engram_hooks.names import HOLD_OPENING

_AFTER_THE_EDITORS_CONTEXT = "## My request for Codex:"
_PLAN_APPROVAL = "Implement the plan."  # what the client sends when the person accepts a plan
_INIT_PROMPT = "Generate a file named AGENTS.md that serves as a contributor guide"
_KILLED = (-1, 130, 137, 143)  # by Codex itself, or by SIGINT, SIGKILL or SIGTERM
_COMPACTION_PREAMBLE = "Another language model started to solve this problem"


def of_item(item: Json) -> list[Entry]:
    read = _READERS.get(string(item, "type"))
    return read(item) if read else []


def _of_request(item: Json) -> list[Entry]:
    text = text_of(item)
    if text.startswith("# "):
        text = text.rpartition(_AFTER_THE_EDITORS_CONTEXT)[2].strip()
    if not text and any("image" in string(block, "type").lower() for block in blocks(item)):
        text = "[image]"
    if not text:
        return []
    if text.startswith(_INIT_PROMPT):
        text = "/init"
    attached = [path for block in blocks(item) if (path := string(block, "path"))]
    request = Entry(kind=Kind.REQUEST, text=text, detail=text, id=string(item, "id"), arguments=attached)
    if text == _PLAN_APPROVAL:
        return [request, Entry(kind=Kind.PLAN, accepted=True)]
    return [request]


def _of_review(item: Json) -> list[Entry]:
    return [Entry(kind=Kind.REQUEST, text=f"/review {string(item, 'user_facing_hint')}".strip(), id=string(item, "id"))]


def _of_answer(item: Json) -> list[Entry]:
    if not (text := text_of(item)):
        return []
    if item.get("phase") == "commentary":
        return [Entry(kind=Kind.ANSWER, text=text), Entry(kind=Kind.BUSY)]
    return [Entry(kind=Kind.ANSWER, text=text)]


def _of_plan(item: Json) -> list[Entry]:
    text = string(item, "text")
    return [
        Entry(kind=Kind.PLAN, text=text),
        Entry(kind=Kind.ANSWER, text="Proposed a plan."),
    ]


def _of_file_change(item: Json) -> list[Entry]:
    entries = []
    for number, (path, change) in enumerate(inner(item, "changes").items()):
        id, moved_to = f"{string(item, 'id')}:{number}", string(change, "move_path")
        is_deletion = string(change, "type") == "delete"
        entries.append(Entry(kind=Kind.CALL, id=id, text="deleted" if is_deletion else "edited", path=moved_to or path))
        if item.get("status") == "declined":
            entries.append(Entry(kind=Kind.REFUSAL, id=id))
        elif item.get("status") == "failed":
            entries.append(Entry(kind=Kind.RESULT, id=id, failed=True, text=string(item, "stderr")))
        else:
            entries.append(Entry(kind=Kind.EDIT, path=path, deleted=is_deletion or bool(moved_to)))
            if moved_to:
                entries.append(Entry(kind=Kind.EDIT, path=moved_to))
    return entries


def command_call(id: str, command: object) -> Entry:
    line = _command_line(command)
    return Entry(kind=Kind.CALL, id=id, text="ran", detail=line, awaited=True, arguments=line)


def _of_command(item: Json) -> list[Entry]:
    if item.get("source") == "user_shell":  # the person's own `!` command
        shown = string(item, "aggregated_output")
        return [Entry(kind=Kind.NOTICE, arguments=_command_line(item.get("command")), detail=shown)]
    id, command, status = string(item, "id"), _command_line(item.get("command")), item.get("exit_code")
    if item.get("status") == "declined":
        result = Entry(kind=Kind.REFUSAL, id=id)
    elif not isinstance(status, int) or status in _KILLED:
        result = Entry(kind=Kind.RESULT, id=id, text="did not run to its end")
    else:
        output = string(item, "aggregated_output").strip()
        result = Entry(kind=Kind.COMMAND, id=id, text=command, detail=output, failed=status != 0)
    return [command_call(id, command), result]


def _command_line(command: object) -> str:
    """The model's own words, without the shell that Codex runs them in."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = list(map(str, command))
    if len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c"):
        return words[-1]

    return shlex.join(words)


def _of_tool_call(item: Json) -> list[Entry]:
    id, tool, failed = string(item, "id"), string(item, "tool"), item.get("status") != "completed"
    reply = text_of(item.get("result")) or string(item.get("error"), "message")
    if item.get("server") in locations.SERVER_SPELLINGS:
        return [Entry(kind=Kind.MEMORY_CALL, text=tool, failed=failed, detail=reply)]
    if tool.startswith("mem_"):  # looking things up in memory is not work, whichever server it goes to
        return []
    call = Entry(kind=Kind.CALL, id=id, text=f"used {tool}", arguments=item.get("arguments"))
    if failed:
        return [call, Entry(kind=Kind.RESULT, id=id, failed=True, text=reply)]
    return [call]


def _of_image(item: Json) -> list[Entry]:
    return [Entry(kind=Kind.CALL, id=string(item, "id"), text="read", path=as_path(string(item, "path")))]


def as_path(address: str) -> str:
    """A command's folder and an image are given as file URLs."""
    path = address.removeprefix("file://")
    if path != address and "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    return path[1:] if path[2:4] == ":/" else path  # /C:/shop


def _of_delegation(item: Json) -> list[Entry]:
    if item.get("tool") != "spawn_agent":
        return []
    return [Entry(kind=Kind.CALL, id=string(item, "id"), text="delegated", detail=string(item, "prompt"))]


def _of_web_search(item: Json) -> list[Entry]:
    return [Entry(kind=Kind.CALL, id=string(item, "id"), text="searched the web for", detail=string(item, "query"))]


def _of_hold(item: Json) -> list[Entry]:
    texts = [string(fragment, "text") for fragment in blocks(item, "fragments")]
    return [Entry(kind=Kind.OUR_HOLD if HOLD_OPENING in text else Kind.OTHER_HOLD) for text in texts]


def of_task_list(arguments: Json) -> Entry:
    return task_list((string(task, "step"), string(task, "status")) for task in blocks(arguments, "plan"))


def of_dialog(answered: Json) -> list[Entry]:
    """A question's later lines describe the option that was chosen."""
    return [
        Entry(kind=Kind.DIALOG, text=string(each, "question").partition("\n")[0], detail=string(each, "answer"))
        for each in blocks(answered, "questions")
    ]


def compaction_text(text: str) -> str:
    if text.startswith(_COMPACTION_PREAMBLE):
        text = text.partition("\n")[2]
    return text.strip()


_READERS: dict[str, Callable[[Json], list[Entry]]] = {
    "UserMessage": _of_request,
    "EnteredReviewMode": _of_review,
    "AgentMessage": _of_answer,
    "Plan": _of_plan,
    "FileChange": _of_file_change,
    "CommandExecution": _of_command,
    "ImageView": _of_image,
    "McpToolCall": _of_tool_call,
    "CollabAgentToolCall": _of_delegation,
    "WebSearch": _of_web_search,
    "HookPrompt": _of_hold,
}
