"""What a transcript's record means: its words, a tool call or a result. A record of another shape means nothing."""

import re
from collections.abc import Iterator

from engram_hooks.files import Json
from engram_hooks.hosts.claude import environment, offered_tools, own_memory, prompts
from engram_hooks.hosts.claude.prompts import compacted_text
from engram_hooks.hosts.entries import RAN, Entry, Kind, is_settings_file, task_list
from engram_hooks.hosts.json_lines import blocks, inner, string, text_of
from engram_hooks.names import HOLD_OPENING
from engram_hooks.text import conversation

_PERSON = ("", "human", "channel")  # the kinds of origin; older clients give none
_TITLES = {"ai-title": "aiTitle", "custom-title": "customTitle"}
_LONGEST_INTERRUPTION = 60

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


def of_record(record: Json, is_local: bool) -> Entry | None:
    """For any record but a tool's result. `is_local`: the next record is the output of a command run in the client."""
    kind = string(record, "type")
    if kind == "assistant":
        return _of_assistant(record)
    if kind == "user":
        return _of_user(record, is_local)
    if kind == "attachment":
        return _of_attachment(record)
    if kind == "system" and "<command-name>/cd</command-name>" in string(record, "content"):
        return Entry(kind=Kind.MOVE)
    if kind in _TITLES:
        return Entry(kind=Kind.TITLE, text=string(record, _TITLES[kind]))
    return None


def _of_assistant(record: Json) -> Entry | None:
    message = record.get("message")
    text = text_of(message)
    if text and record.get("isApiErrorMessage"):
        return Entry(kind=Kind.API_ERROR, text=text)
    if text and string(message, "model") != "<synthetic>":
        return Entry(kind=Kind.ANSWER, text=text)
    return None


def _of_user(record: Json, is_local: bool = False) -> Entry | None:
    """Few of these are a person."""
    text, origin = text_of(record.get("message")), string(record.get("origin"), "kind")
    if record.get("isCompactSummary"):
        return Entry(kind=Kind.COMPACTION, text=compacted_text(text), id=string(record, "uuid"))
    if prompts.is_our_command(text):  # asking about memory is no part of the work
        return Entry(kind=Kind.NOTICE)
    by_person = origin == "human" and not record.get("isMeta")
    if not by_person and (entry := _of_client(record, text, origin)):
        return entry
    if record.get("isMeta") and not prompts.is_wrapped_in(text, ("channel",)):
        return None
    if not text and any(block.get("type") == "image" for block in blocks(record.get("message"))):
        text = "[image]"
    request = prompts.typed_text(text, by_person)
    if not request or (is_local and not request.startswith("/goal ")):  # /goal also sets the model to work
        return None
    shown, typed = prompts.without_pastes(request)
    return Entry(
        kind=Kind.REQUEST,
        text=shown,
        detail=typed,
        with_pastes=request,
        id=string(record, "uuid"),
        parent=_parent(record),
        handed_by=prompts.session_named(text) if prompts.handed_plan(text) else "",
    )


def _of_client(record: Json, text: str, origin: str) -> Entry | None:
    if text.startswith("Stop hook feedback:") and (record.get("isMeta") or text.startswith("Stop hook feedback:\n")):
        return _hold(text)
    if text.startswith("[Request interrupted") and text.endswith("]") and len(text) < _LONGEST_INTERRUPTION:
        return Entry(kind=Kind.INTERRUPT)
    if prompts.is_wrapped_in(text, prompts.REPORTS) or origin in prompts.REPORTS:
        return Entry(kind=Kind.REPORT)
    if prompts.is_wrapped_in(text, ("channel",)):
        return None
    if prompts.is_wrapped_in(text, ("bash-input",)):
        return Entry(kind=Kind.NOTICE, arguments=prompts.between(text, "bash-input"))
    if prompts.is_wrapped_in(text, ("bash-stdout", "bash-stderr")):
        return Entry(kind=Kind.NOTICE, detail=text)
    is_scheduled = record.get("promptSource") == "system"
    is_message = text.startswith(prompts.TEAMMATE) or prompts.is_wrapped_in(text, prompts.NOTICES)
    if is_scheduled or is_message or origin not in _PERSON:
        return Entry(kind=Kind.NOTICE)
    return None


def _parent(record: Json) -> str:
    is_first = inner(record, "turnPosition").get("promptIndex") == 1
    return string(record, "parentUuid") or ("start" if is_first else "")


def _hold(text: str) -> Entry:
    return Entry(kind=Kind.OUR_HOLD if HOLD_OPENING in text else Kind.OTHER_HOLD)


def _of_attachment(record: Json) -> Entry | None:
    attachment = inner(record, "attachment")
    kind = attachment.get("type")
    if kind == "hook_additional_context" and "Stop" in (attachment.get("hookEvent"), attachment.get("hookName")):
        return _hold(str(attachment.get("content")))
    if kind == "deferred_tools_delta":
        return Entry(kind=Kind.RECONNECTED) if offered_tools.has_come_back(attachment) else None
    if kind == "queued_command" and attachment.get("commandMode") in (None, "prompt"):
        return of_queued(attachment | {"uuid": record.get("uuid")}, attachment.get("prompt"))
    return None


def of_handed_plan(record: Json) -> list[Entry]:
    """For a request. A plan that was approved with a cleared context opens the next session, and names it."""
    text = text_of(record.get("message"))
    plan = prompts.handed_plan(text)
    if not plan:
        return []
    handed = Entry(kind=Kind.PLAN, text=plan, accepted=True, id=prompts.session_named(text))
    return [handed, Entry(kind=Kind.TITLE, text=conversation.plan_title(plan))]


def is_typed(content: object) -> bool:
    """For what was queued. A slash command waits for the end of the turn, and may never become a request."""
    entry = of_queued({}, content)
    return entry is not None and not entry.text.startswith("/")


def of_queued(record: Json, content: object) -> Entry | None:
    """For what was typed while the model was working, and so never became a `user` record."""
    entry = _of_user(record | {"message": {"content": content}})
    return entry if entry and entry.kind is Kind.REQUEST else None


def needs_result(call: Json) -> bool:
    name = string(call, "name")
    return name in _AWAITED or name in _TASK_TOOLS or bool(environment.own_tool(name)) or _reads_settings(call)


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
    if path and (environment.is_plan(path) or own_memory.holds(path, cwd)):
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
    if tool := environment.own_tool(name):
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
        if environment.is_plan(path):
            yield Entry(kind=Kind.PLAN, text=string(given, "content"))
        elif path and not own_memory.holds(path, cwd):
            yield Entry(kind=Kind.EDIT, path=path)
    elif name == "ExitPlanMode":
        yield Entry(kind=Kind.PLAN, text=string(details, "plan") or string(given, "plan"), accepted=True)
    elif name == "AskUserQuestion":
        answers = inner(details, "answers").items() or re.findall(_ANSWER, text[:_MOST_ANSWERS_READ])
        yield from (Entry(kind=Kind.DIALOG, text=question, detail=str(answer)) for question, answer in answers)
    elif name == "TodoWrite":
        yield task_list((string(todo, "content"), string(todo, "status")) for todo in blocks(given, "todos"))
    elif name == "TaskCreate":
        number = re.search(r"#(\w{1,40})", text)
        yield Entry(kind=Kind.TASK, id=number[1] if number else string(call, "id"), text=string(given, "subject"))
    elif name == "TaskUpdate":
        id = str(given.get("taskId"))
        yield Entry(kind=Kind.TASK, id=id, text=string(given, "subject"), detail=string(given, "status"))
