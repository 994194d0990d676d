"""What a tool call and its result mean."""

import re
from collections.abc import Iterator

from engram_hooks.entries import RAN, Entry, Kind, is_settings_file, task_list
from engram_hooks.files import Json
from engram_hooks.hosts.claude import locations, names, own_memory
from engram_hooks.hosts.json_lines import blocks, inner, string, text_of

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_TASK_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
_AWAITED = (*_EDITS, *_SHELLS, "ExitPlanMode", "AskUserQuestion")
# Each tool's verb, and the argument that follows the verb.
_VERBS = {
    **dict.fromkeys(_SHELLS, (RAN, "command")),
    **dict.fromkeys(("Grep", "Glob"), ("searched for", "pattern")),
    **dict.fromkeys(("Agent", "Task"), ("delegated", "description")),
    **dict.fromkeys(_EDITS, ("edited", "")),
    **dict.fromkeys(_TASK_TOOLS, ("", "")),  # the open tasks say it
    "Read": ("read", ""),
    "WebFetch": ("fetched", "url"),
    "WebSearch": ("searched the web for", "query"),
    "Skill": ("used the skill", "skill"),
    "ExitPlanMode": ("proposed a plan", ""),
    "AskUserQuestion": ("asked the person", ""),
}
_REASON_OPENINGS = ("the user said:", "reason for the rejection:")
_ANSWER = r'(?<!\S)"(?>([^\n]{1,1000}?)"=")((?s:.){0,2000}?)"(?=, "|\. |\.?$| user notes| selected)'
_MOST_ANSWERS_READ = 10_000


def needs_result(call: Json) -> bool:
    name = string(call, "name")
    return name in _AWAITED or name in _TASK_TOOLS or bool(names.own_tool(name)) or _reads_settings(call)


def _reads_settings(call: Json) -> bool:
    return string(call, "name") == "Read" and is_settings_file(_path(call))


def _path(call: Json) -> str:
    return string(call.get("input"), "file_path") or string(call.get("input"), "notebook_path")


def of_call(call: Json, cwd: str) -> Entry | None:
    name, path = string(call, "name"), _path(call)
    # Looking things up in memory is not work, whichever server it goes to.
    if name == "ToolSearch" or "__mem_" in name:
        return None
    verb, argument = _VERBS.get(name, (f"used {name.rpartition('__')[2]}", ""))
    if path and (locations.is_plan(path) or own_memory.holds(path, cwd)):
        verb = ""
    if name == "AskUserQuestion":
        detail = " ".join(string(each, "question") for each in blocks(call.get("input"), "questions"))
    else:
        detail = string(call.get("input"), argument)
    return Entry(
        kind=Kind.CALL,
        id=string(call, "id"),
        text=verb,
        path=path,
        detail=detail,
        description=string(call.get("input"), "description"),
        awaited=name in _AWAITED,
        arguments=call.get("input"),
    )


def of_result(call: Json, result: Json, details: Json, began: float, cwd: str) -> Iterator[Entry]:
    """`call` is empty if its result was not awaited. `details` is what the client keeps beside the result's text."""
    name, id, text = string(call, "name"), string(result, "tool_use_id"), text_of(result)
    failed = bool(result.get("is_error"))
    if tool := names.own_tool(name):
        yield Entry(kind=Kind.MEMORY_CALL, text=tool, failed=failed, detail=text)
    elif failed and text.startswith("The user doesn't want"):
        yield from _of_refusal(call, id, text)
    elif name in _SHELLS:
        yield _of_command(call, result, details, began, cwd)
    elif failed:
        yield Entry(kind=Kind.RESULT, id=id, failed=True, text=text.replace("tool_use_error>", ">").strip("</>"))
    elif call:
        yield Entry(kind=Kind.RESULT, id=id)
        yield from _of_success(call, text, details, cwd)


def _of_refusal(call: Json, id: str, text: str) -> Iterator[Entry]:
    reason = next((text.partition(opening)[2] for opening in _REASON_OPENINGS if opening in text), "")
    reason = reason.partition("\n\nNote: ")[0].partition("<system-reminder>")[0].strip()
    if string(call, "name") == "ExitPlanMode":
        yield Entry(kind=Kind.PLAN, text=string(call.get("input"), "plan"))
    yield Entry(kind=Kind.REFUSAL, id=id, text=reason)


def _of_command(call: Json, result: Json, details: Json, began: float, cwd: str) -> Entry:
    id, output, failed = string(call, "id"), text_of(result), bool(result.get("is_error"))
    if failed and output.startswith(("[Request interrupted", "Permission ", "<tool_use_error>")):
        return Entry(kind=Kind.RESULT, id=id, text="did not run to its end")
    if details.get("interrupted") or (failed and "[Request interrupted by user" in output):
        return Entry(kind=Kind.RESULT, id=id, text="interrupted")
    if output.startswith("Command running in background") or details.get("backgroundTaskId"):
        return Entry(kind=Kind.RESULT, id=id, text="in the background")
    if output == "(Bash completed with no output)":
        output = ""
    command = string(call.get("input"), "command")
    files = None
    if isinstance(listed := inner(details, "bashEditDiff").get("changedFiles"), list):
        files = [path for path in listed if isinstance(path, str) and not own_memory.holds(path, cwd)]
    return Entry(kind=Kind.COMMAND, id=id, text=command, detail=output, failed=failed, began=began, files=files)


def _of_success(call: Json, text: str, details: Json, cwd: str) -> Iterator[Entry]:
    name, given = string(call, "name"), inner(call, "input")
    if _reads_settings(call):
        yield Entry(kind=Kind.OUTPUT, detail=text, path=_path(call))
    elif name in _EDITS:
        path = _path(call)
        if locations.is_plan(path):
            yield Entry(kind=Kind.PLAN, text=string(given, "content"))
        elif path and not own_memory.holds(path, cwd):
            yield Entry(kind=Kind.EDIT, path=path)
    elif name == "ExitPlanMode":
        yield Entry(kind=Kind.PLAN, text=string(details, "plan") or string(given, "plan"), accepted=True)
    elif name == "AskUserQuestion":
        answers = inner(details, "answers").items() or re.findall(_ANSWER, text[:_MOST_ANSWERS_READ])
        yield from (Entry(kind=Kind.DECISION, text=question, detail=str(answer)) for question, answer in answers)
    elif name == "TodoWrite":
        yield task_list((string(todo, "content"), string(todo, "status")) for todo in blocks(given, "todos"))
    elif name == "TaskCreate":
        number = re.search(r"#(\w{1,40})", text)
        yield Entry(kind=Kind.TASK, id=number[1] if number else string(call, "id"), text=string(given, "subject"))
    elif name == "TaskUpdate":
        id = str(given.get("taskId"))
        yield Entry(kind=Kind.TASK, id=id, text=string(given, "subject"), detail=string(given, "status"))
