"""Reading the automatic records of release 0.1.0 into today's stored form.

That release kept a record in two ways: as fields in its session's row, and as Markdown in a memory.
"""

import re

from engram_hooks.values import Json

_IN_PROGRESS = " (in progress)"
_NOT_APPROVED = "(Not approved yet.)\n"


def upgraded(stored: Json) -> Json:
    old = stored if stored.get("version") == 1 else _fields(stored)
    requests: list[str] = [old.get("first", ""), *old.get("requests", ())]
    *earlier, asked = requests
    stopped, _, error = old.get("stopped", "").partition(": ")
    tasks = old.get("tasks", {}).items()
    new: Json = {
        "first": old.get("first", ""),
        "earlier": [{"asked": text} for text in earlier if text],
        "asked": asked,
        "stopped": (stopped[:1].lower() + stopped[1:]).rstrip(".").replace("the latest request", "the request"),
        "error": error,
        "tasks": [{"id": id, "text": text, "started": bool(status)} for id, (text, status) in tasks],
        "tasks_are_current": old.get("tasks_touched", False),
        "files": [{"path": path, "uncommitted": not old.get("commits")} for path in old.get("files", ())],
        "commits": [_commit(line) for line in old.get("commits", ())],
    }
    if old.get("answered"):
        new["said"] = old.get("answer", "")
    if old.get("command"):
        new["actions"] = [{"text": f"ran {old['command']}", "result": f"failed: {' '.join(old['output'].split())}"}]
    if plan := old.get("plan"):
        new["plan"] = plan.removeprefix(_NOT_APPROVED)
        if plan.startswith(_NOT_APPROVED):
            new["plan_state"] = "not approved yet"
        else:
            new["plan_state"] = "from an earlier request"
    return new


def _commit(line: str) -> Json:
    if match := re.match(r"([0-9a-f]{7}) (.*)", line):
        return {"hash": match[1], "subject": match[2]}
    return {"subject": line}


def _fields(sections: dict[str, str]) -> Json:
    """The fields that these sections of Markdown were written from."""
    lines = {name: [re.sub(r"^[->] ", "", line) for line in text.split("\n")] for name, text in sections.items()}
    texts = {name: "\n".join(found) for name, found in lines.items()}
    command, _, output = texts.get("Last command failed", "").removeprefix("$ ").partition("\n")
    tasks = {
        f"listed {number}": (text.removesuffix(_IN_PROGRESS), text.endswith(_IN_PROGRESS))
        for number, text in enumerate(lines.get("Open tasks", ()))
    }
    return {
        "first": texts.get("First request", ""),
        "requests": lines.get("Latest requests", []),
        "stopped": texts.get("Stopped", ""),
        "command": command,
        "output": output,
        "answer": texts.get("Last answer") or texts.get("", ""),
        "answered": True,
        "tasks": tasks,
        "tasks_touched": True,
        "files": lines.get("Files changed", [])[::-1],
        "commits": lines.get("Commits", []),
        "plan": texts.get("Plan", ""),
    }
