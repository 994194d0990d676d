"""What was so at the end of a transcript, for `handoff.py`. It shares no code with the product, on purpose."""

import os
import re
from dataclasses import dataclass, field

CHECK = re.compile(
    r"(?:^|[;&|] *|run |npx |-m )(pytest|pyright|mypy|ruff check|tsc|eslint|jest|vitest|rspec|act(?! -l)"
    r"|(?:npm|pnpm|yarn|bun)(?: run)? (?:test|lint|build|typecheck)|(?:go|cargo|dotnet) (?:test|build|check|vet)"
    r"|mix (?:test|compile|credo|dialyzer)|make (?:test|check|lint))(?![\w-])"
)
FAILURE = re.compile(
    r"\b[1-9]\d* (?:failed|failures?|errors?)\b|\bFAILED\b|error TS\d|Job failed|Compilation error|exit status [1-9]"
    r"|funs, found [1-9]|\*\* \(Mix\)"
)
SHORTEST_REMARK = 90  # characters
EDITS = ("Write", "Edit", "MultiEdit")
NO_ACTIONS = ("ToolSearch", "TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "AskUserQuestion")
NOT_TYPED = ("<", "[Request interrupted", "Caveat:", "Another Claude session", "Stop hook feedback", '{"task_id"')


@dataclass
class Truth:
    request: str = ""
    action: list = field(default_factory=list)  # any of these names it
    remarks: list = field(default_factory=list)  # what the model has said between its calls, in a turn that goes on
    just_said: list = field(default_factory=list)  # since its last call
    checks: dict = field(default_factory=dict)  # whether each failed when it last ran
    fixed: set = field(default_factory=set)  # the checks that once failed, and then passed
    answers: list = field(default_factory=list)
    files: set = field(default_factory=set)
    commits: list = field(default_factory=list)
    plan: str = ""
    plan_is_finished: bool = False


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content or () if isinstance(block, dict))


def blocks_of(record):
    content = record["message"].get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def typed(record):
    if record["type"] != "user" or record.get("isMeta") or record.get("isCompactSummary"):
        return ""
    texts = [block["text"].strip() for block in blocks_of(record) if block["type"] == "text"]
    texts = [re.sub(r"(?s)<pasted_content.*</pasted_content[^>]*>", "", text).strip() for text in texts]
    return next((text for text in texts if not text.startswith(NOT_TYPED)), "")


def conversation(records):
    """The main conversation's messages, without the turns that were rewound."""
    kept, places = [], {}
    for record in records:
        if record.get("type") in ("user", "assistant") and not record.get("isSidechain"):
            if typed(record) and record.get("parentUuid"):
                del kept[places.setdefault(record["parentUuid"], len(kept)) :]
            kept.append(record)
    return kept


def at_the_end_of(records):
    truth, calls = Truth(), {}
    for record in conversation(records):
        if typed(record):
            truth.request, truth.remarks, truth.just_said = typed(record), [], []
        for block in blocks_of(record):
            if block["type"] == "tool_use":
                calls[block["id"]] = block
                truth.action = action(block) or truth.action
                truth.remarks, truth.just_said = truth.remarks + truth.just_said, []
            elif block["type"] == "text" and record["type"] == "assistant":
                truth.just_said.append(block["text"].strip())
            elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                add_result(truth, calls[block["tool_use_id"]], text_of(block.get("content")), block.get("is_error"))
    return truth


def last_remarks(truth):
    """None if the last thing said may be the turn's answer."""
    return [] if truth.just_said else [text for text in truth.remarks if len(text) >= SHORTEST_REMARK][-3:]


def action(call):
    """The words by which the call can be recognised. A command of several lines may also go by its description."""
    given = call["input"]
    if call["name"] in NO_ACTIONS or "__mem_" in call["name"]:
        return []
    if "file_path" in given:
        return [os.path.basename(given["file_path"])]
    if "\n" in given.get("command", "") and given.get("description"):
        return [given["command"], given["description"]]
    named = (given[name] for name in ("command", "pattern", "url", "query", "skill") if name in given)
    if call["name"] in ("Agent", "Task"):
        return [given["description"]]
    return [next(named, call["name"].rpartition("__")[2])]


def add_result(truth, call, output, is_error):
    name, given = call["name"], call["input"]
    if output.startswith("The user doesn't want"):
        truth.answers += re.findall(r"(?:the user said|for the rejection):\s*(.+)", output)
    elif name == "AskUserQuestion":
        truth.answers += re.findall(r'"="(.*?)"', output)
    elif name == "ExitPlanMode" and not is_error:
        truth.plan, truth.plan_is_finished = given.get("plan", ""), False
    elif name in EDITS and not is_error and not re.search(r"/\.claude/(plans|projects)/", given["file_path"]):
        truth.files.add(os.path.basename(given["file_path"]))
        truth.plan_is_finished = False
    elif name == "Bash" and not output.startswith("Command running in background"):
        made = re.findall(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7})[0-9a-f]*\] ", output) if "commit" in given["command"] else []
        truth.commits += made
        truth.plan_is_finished |= bool(made)
        for check in CHECK.findall(given["command"].partition("git commit")[0]):
            failed = bool(is_error or FAILURE.search(output))
            if failed:
                truth.fixed.discard(check)
            elif truth.checks.get(check):
                truth.fixed.add(check)
            truth.checks[check] = failed
