"""What the parts of a message mean. A part that does not have the expected shape means nothing."""

from collections.abc import Iterable

from engram_hooks.files import Json
from engram_hooks.hosts.entries import RAN, Entry, Kind, task_list
from engram_hooks.hosts.json_lines import blocks, inner, string
from engram_hooks.hosts.opencode import history

_EDITS = ("write", "edit", "multiedit")
_PATCHES = ("apply_patch", "patch")
# Each tool's verb, and the argument that follows the verb.
_VERBS = {
    "bash": (RAN, "command"),
    **dict.fromkeys(_EDITS, ("edited", "")),
    **dict.fromkeys(_PATCHES, ("applied a patch", "")),
    **dict.fromkeys(("grep", "glob"), ("searched for", "pattern")),
    "read": ("read", ""),
    "task": ("delegated", "description"),
    "webfetch": ("fetched", "url"),
    "websearch": ("searched the web for", "query"),
    "skill": ("used the skill", "name"),
    "question": ("asked the person", ""),
    "plan_exit": ("proposed a plan", ""),
    "todowrite": ("", ""),  # the open tasks say it
}
_REFUSED = ("The user rejected permission", "The user dismissed")
_FEEDBACK = "with the following feedback:"
_YEAR_5000 = 10**14  # in milliseconds


def seconds(holder: object, name: str) -> float:
    """One of the times under `time`. 0 if it has none yet."""
    at = inner(holder, "time").get(name)
    return at / 1000 if isinstance(at, int) and 0 < at < _YEAR_5000 else 0.0


def typed(parts: Iterable[Json]) -> str:
    """The person's words in a message. OpenCode marks its own as synthetic."""
    texts = []
    for part in parts:
        if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
            texts.append(string(part, "text"))
        elif part.get("type") == "subtask":
            texts.append(f"/{string(part, 'command')}" if part.get("command") else string(part, "prompt"))
    return _unquoted("\n".join(texts).strip())


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around an argument with a space, and escapes the quotes in it."""
    is_quoted = len(text) > 2 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', "")
    return text[1:-1].replace('\\"', '"') if is_quoted else text


def attachments(parts: Iterable[Json]) -> list[str]:
    return [url for part in parts if (url := string(part, "url")).startswith("file:")]


def has_ended(call: Json) -> bool:
    return string(call.get("state"), "status") in ("completed", "error")


def of_call(call: Json) -> list[Entry]:
    tool, given = string(call, "tool"), inner(call.get("state"), "input")
    if "_mem_" in tool:  # looking things up in memory is not work, whichever server it goes to
        return []
    verb, argument = _VERBS.get(tool, (f"used {tool}", ""))
    path = string(given, "filePath")
    entry = Entry(
        kind=Kind.CALL,
        id=string(call, "callID"),
        text="" if _is_plan(path) else verb,
        path=path,
        detail=string(given, argument),
        awaited=True,
        arguments=given,
    )
    return [entry]


def of_result(call: Json, is_scripted: bool) -> list[Entry]:
    """`opencode run` refuses on its own whatever needs permission, in the words of a person's refusal."""
    tool, id, state = string(call, "tool"), string(call, "callID"), inner(call, "state")
    error, failed = string(state, "error"), state.get("status") == "error"
    if own := history.own_tool(tool):
        return [Entry(kind=Kind.MEMORY_CALL, text=own, failed=failed, detail=error or string(state, "output"))]
    if error.startswith(_REFUSED) and is_scripted:
        return [Entry(kind=Kind.RESULT, id=id, failed=True, text="it needed permission")]
    if error.startswith(_REFUSED):
        reason = error.partition(_FEEDBACK)[2].strip()
        return [Entry(kind=Kind.REFUSAL, id=id, text=reason)]
    if tool == "bash":
        return [_of_command(id, state)]
    if failed:
        return [Entry(kind=Kind.RESULT, id=id, failed=True, text=error)]
    return [Entry(kind=Kind.RESULT, id=id), *_of_success(tool, inner(state, "input"), inner(state, "metadata"))]


def _of_command(id: str, state: Json) -> Entry:
    status = inner(state, "metadata").get("exit")
    if not isinstance(status, int):
        return Entry(kind=Kind.RESULT, id=id, text="did not run to its end")
    output = string(state, "output").strip().removeprefix("(no output)")
    command = string(state.get("input"), "command")
    return Entry(
        kind=Kind.COMMAND, id=id, text=command, detail=output, failed=status != 0, began=seconds(state, "start")
    )


def _of_success(tool: str, given: Json, details: Json) -> list[Entry]:
    path = string(given, "filePath")
    if tool in _EDITS and _is_plan(path):
        return [Entry(kind=Kind.PLAN, text=string(given, "content"))]
    if tool in _EDITS and path:
        return [Entry(kind=Kind.EDIT, path=path)]
    if tool in _PATCHES:
        return [entry for change in blocks(details, "files") for entry in _of_patched_file(change)]
    if tool == "plan_exit":
        return [Entry(kind=Kind.PLAN, accepted=True)]
    if tool == "question":
        return _of_answers(blocks(given, "questions"), details.get("answers"))
    if tool == "todowrite":
        return [task_list((string(todo, "content"), string(todo, "status")) for todo in blocks(given, "todos"))]
    return []


def _of_patched_file(change: Json) -> list[Entry]:
    path, moved_to = string(change, "filePath"), string(change, "movePath")
    if moved_to:
        return [Entry(kind=Kind.EDIT, path=path, deleted=True), Entry(kind=Kind.EDIT, path=moved_to)]
    return [Entry(kind=Kind.EDIT, path=path, deleted=change.get("type") == "delete")] if path else []


def _of_answers(questions: list[Json], answers: object) -> list[Entry]:
    """Each answer is a list of the choices made."""
    return [
        Entry(kind=Kind.DIALOG, text=string(question, "question"), detail=", ".join(map(str, chosen)))
        for question, chosen in zip(questions, answers if isinstance(answers, list) else [], strict=False)
        if chosen and isinstance(chosen, list)
    ]


def _is_plan(path: str) -> bool:
    return "opencode/plans/" in path.replace("\\", "/")


def of_error(error: Json) -> list[Entry]:
    """That a reply ended in."""
    if error.get("name") == "MessageAbortedError":
        return [Entry(kind=Kind.INTERRUPT)]
    return [Entry(kind=Kind.API_ERROR, text=string(error.get("data"), "message") or string(error, "name"))]
