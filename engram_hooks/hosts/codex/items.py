"""What a finished item of a turn means. An item that does not have the expected shape means nothing."""

from collections.abc import Callable

from engram_hooks.hosts.codex import names
from engram_hooks.hosts.json_lines import blocks, inner, string, text_of
from engram_hooks.names import HOLD_OPENING
from engram_hooks.protocol.record import PlanState
from engram_hooks.steps import Kind, Step
from engram_hooks.values import Json

_AFTER_THE_EDITORS_CONTEXT = "## My request for Codex:"
_PLAN_APPROVAL = "Implement the plan."  # what the client sends when the person accepts a plan
_INIT_PROMPT = "Generate a file named AGENTS.md that serves as a contributor guide"
_KILLED = (-1, 130, 137, 143)  # by Codex itself, or by SIGINT, SIGKILL or SIGTERM
_COMPACTION_PREAMBLE = "Another language model started to solve this problem"


def of_item(item: Json) -> list[Step]:
    read = _READERS.get(string(item, "type"))
    return read(item) if read else []


def _of_request(item: Json) -> list[Step]:
    text = text_of(item)
    if text.startswith("# "):
        text = text.rpartition(_AFTER_THE_EDITORS_CONTEXT)[2].strip()
    if not text and any("image" in string(block, "type").lower() for block in blocks(item)):
        text = "[image]"
    if not text:
        return []
    if text.startswith(_INIT_PROMPT):
        text = "/init"
    request = Step(kind=Kind.REQUEST, text=text, detail=text, id=string(item, "id"))
    request.arguments = [path for block in blocks(item) if (path := string(block, "path"))]  # what the person attached
    if text == _PLAN_APPROVAL:
        return [request, Step(kind=Kind.PLAN, detail=PlanState.APPROVED)]
    return [request]


def _of_review(item: Json) -> list[Step]:
    return [Step(kind=Kind.REQUEST, text=f"/review {string(item, 'user_facing_hint')}".strip(), id=string(item, "id"))]


def _of_answer(item: Json) -> list[Step]:
    if not (text := text_of(item)):
        return []
    if item.get("phase") == "commentary":
        return [Step(kind=Kind.ANSWER, text=text), Step(kind=Kind.BUSY)]
    return [Step(kind=Kind.ANSWER, text=text)]


def _of_plan(item: Json) -> list[Step]:
    text = string(item, "text")
    return [Step(kind=Kind.PLAN, text=text, detail=PlanState.DRAFTED), Step(kind=Kind.ANSWER, text="Proposed a plan.")]


def _of_file_change(item: Json) -> list[Step]:
    steps = []
    for number, (path, change) in enumerate(inner(item, "changes").items()):
        id, moved_to = f"{string(item, 'id')}:{number}", string(change, "move_path")
        is_deletion = string(change, "type") == "delete"
        steps.append(Step(kind=Kind.CALL, id=id, text="deleted" if is_deletion else "edited", path=moved_to or path))
        if item.get("status") == "declined":
            steps.append(Step(kind=Kind.REFUSAL, id=id))
        elif item.get("status") == "failed":
            steps.append(Step(kind=Kind.RESULT, id=id, failed=True, text=string(item, "stderr")))
        else:
            steps.append(Step(kind=Kind.EDIT, path=path, deleted=is_deletion or bool(moved_to)))
            if moved_to:
                steps.append(Step(kind=Kind.EDIT, path=moved_to))
    return steps


def command_call(id: str, command: object) -> Step:
    line = _command_line(command)
    return Step(kind=Kind.CALL, id=id, text="ran", detail=line, awaited=True, arguments=line)


def _of_command(item: Json) -> list[Step]:
    if item.get("source") == "user_shell":  # the person's own `!` command
        return [Step(kind=Kind.NOTICE, arguments=_command_line(item.get("command")))]
    id, command, status = string(item, "id"), _command_line(item.get("command")), item.get("exit_code")
    if item.get("status") == "declined":
        result = Step(kind=Kind.REFUSAL, id=id)
    elif not isinstance(status, int) or status in _KILLED:
        result = Step(kind=Kind.RESULT, id=id, text="did not run to its end")
    else:
        result = Step(kind=Kind.COMMAND, id=id, text=command, detail=string(item, "aggregated_output").strip())
        result.failed = status != 0
    return [command_call(id, command), result]


def _command_line(command: object) -> str:
    """The model's own words, without the shell that Codex runs them in."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = list(map(str, command))
    if len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c"):
        return words[-1]
    import shlex

    return shlex.join(words)


def _of_tool_call(item: Json) -> list[Step]:
    id, tool, failed = string(item, "id"), string(item, "tool"), item.get("status") != "completed"
    reply = text_of(item.get("result")) or string(item.get("error"), "message")
    if item.get("server") in names.SERVER_SPELLINGS:
        return [Step(kind=Kind.MEMORY_CALL, text=tool, failed=failed, detail=reply)]
    if tool.startswith("mem_"):  # looking things up in memory is not work, whichever server it goes to
        return []
    call = Step(kind=Kind.CALL, id=id, text=f"used {tool}")
    call.arguments = item.get("arguments")
    if failed:
        return [call, Step(kind=Kind.RESULT, id=id, failed=True, text=reply)]
    return [call]


def _of_image(item: Json) -> list[Step]:
    return [Step(kind=Kind.CALL, id=string(item, "id"), text="read", path=as_path(string(item, "path")))]


def as_path(address: str) -> str:
    """A command's folder and an image are given as file URLs."""
    path = address.removeprefix("file://")
    if path != address and "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    return path[1:] if path[2:4] == ":/" else path  # /C:/shop


def _of_delegation(item: Json) -> list[Step]:
    if item.get("tool") != "spawn_agent":
        return []
    return [Step(kind=Kind.CALL, id=string(item, "id"), text="delegated", detail=string(item, "prompt"))]


def _of_web_search(item: Json) -> list[Step]:
    return [Step(kind=Kind.CALL, id=string(item, "id"), text="searched the web for", detail=string(item, "query"))]


def _of_hold(item: Json) -> list[Step]:
    texts = [string(fragment, "text") for fragment in blocks(item, "fragments")]
    return [Step(kind=Kind.OUR_HOLD if HOLD_OPENING in text else Kind.OTHER_HOLD) for text in texts]


def of_task_list(arguments: Json) -> Step:
    tasks = [
        Step(kind=Kind.TASK, id=f"todo {number}", text=string(task, "step"), detail=string(task, "status"))
        for number, task in enumerate(blocks(arguments, "plan"))
    ]
    return Step(kind=Kind.TASKS, tasks=tasks)


def of_dialog(answered: Json) -> list[Step]:
    """A question's later lines describe the option that was chosen."""
    return [
        Step(kind=Kind.DECISION, text=string(each, "question").partition("\n")[0], detail=string(each, "answer"))
        for each in blocks(answered, "questions")
    ]


def compaction_text(text: str) -> str:
    if text.startswith(_COMPACTION_PREAMBLE):
        text = text.partition("\n")[2]
    return text.strip()


_READERS: dict[str, Callable[[Json], list[Step]]] = {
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
