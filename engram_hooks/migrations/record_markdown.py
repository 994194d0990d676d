"""The text of an automatic record in formats 10 to 12, which stored only its fields."""

from engram_hooks.migrations.old_store import Row
from engram_hooks.migrations.parsers import one_line

_PROPOSED = ("not approved yet", "refused", "approved")
_IN_ONE_LINE = ("refused", "carried out", "from an earlier request")


def of_fields(record: Row) -> str:
    sections = {
        "Where it stopped": _where_it_stopped(record),
        "Checks": [line for check in reversed(record.get("checks", ())) for line in _check(check)],
        "Decisions": record.get("decisions", ()),
        "Open tasks": _tasks(record),
        "Plan": _plan(record),
        "Earlier requests": list(map(_earlier, reversed(record.get("earlier", ())))),
        "Files changed": [
            _with_remark(change.get("path", ""), "deleted" if change.get("deleted") else "")
            for change in reversed(record.get("files", ()))
        ],
        "Commits": [
            f"{commit.get('hash', '')} {commit.get('subject', '')}".strip()
            for commit in reversed(record.get("commits", ()))
        ],
    }
    return "\n\n".join("\n".join([f"## {name}", *map(_item, lines)]) for name, lines in sections.items() if lines)


def _item(line: str) -> str:
    return line if line.startswith(("  ", "> ")) else f"- {line}"


def _quoted(text: str) -> str:
    return f'"{" ".join(text.split())}"'


def _with_remark(text: str, remark: str) -> str:
    return f"{text} ({remark})" if remark else text


def _where_it_stopped(record: Row) -> list[str]:
    lines = [*_said("Asked", record.get("asked")), *_said("In reply to", record.get("answering"))]
    for remark in record.get("remarks", ()) if record.get("stopped") else ():
        lines += _said("Said before that request" if remark.get("is_earlier") else "Said", remark.get("text"))
    lines += _actions("Before that request", record, "before asked") + _actions("Did", record, "before said")
    lines += _said("Said", record.get("said")) + _actions("Then", record, "last")
    if record.get("stopped"):
        lines.append(": ".join(filter(None, ["Stopped", record["stopped"], record.get("error")])))
    return lines


def _said(label: str, text: str | None) -> list[str]:
    return [f"{label}: {_quoted(text)}"] if text else []


def _actions(label: str, record: Row, order: str) -> list[str]:
    found = (action for action in record.get("actions", ()) if action.get("order", "last") == order)
    worded = [_with_remark(action.get("text", ""), action.get("result", "")) for action in found]
    return [f"{label}: {'; '.join(worded)}"] if worded else []


def _check(check: Row) -> list[str]:
    command, outcome, lines = check.get("command", ""), check.get("outcome"), check.get("lines", ())
    edits = check.get("edits_since", 0)
    since = {0: "no edits", 1: "1 edit"}.get(edits, f"{edits:,} edits")
    if check.get("is_stale"):
        since = "but the repository has changed"
    if outcome == "FAILED":
        return [f"Check: {command} FAILED, {since} since", *(f"  {line}" for line in lines)]
    if outcome == "passed":
        return [f"Check: {command} {_with_remark('passed', '; '.join(lines))}, {since} since"]
    return [f'Check: {command}, {since} since. The model then said: "{line}"' for line in lines]


def _tasks(record: Row) -> list[str]:
    if not record.get("tasks_are_current") or (record.get("tasks_are_earlier") and not record.get("stopped")):
        return []
    tasks = record.get("tasks", ())
    return [_with_remark(task.get("text", ""), "in progress" if task.get("started") else "") for task in tasks]


def _plan(record: Row) -> list[str]:
    plan, state = record.get("plan", ""), record.get("plan_state", "")
    lines = [f"> {line}" for line in plan.split("\n") if line.strip()]
    is_unstarted = state in _PROPOSED and record.get("planned_at", 0) >= record.get("worked_at", 0)
    if lines and state in _IN_ONE_LINE and not is_unstarted:
        return [f"Plan, {state}: {one_line(_title(plan), 100)}"]
    return [f"Plan, {state}:", *lines] if lines else []


def _title(plan: str) -> str:
    lines = [line.strip("#* ").removeprefix("Plan: ") for line in plan.strip().split("\n")[:6]]
    if plan.lstrip().startswith("# ") and lines[0].lower() not in ("plan", "implementation plan"):
        return lines[0]
    return next((line for line in lines if len(line) >= 12), lines[0])


def _earlier(exchange: Row) -> str:
    line = f"Earlier: {_quoted(exchange.get('asked', ''))}"
    return f"{line} -> {' '.join(exchange['outcome'].split())}" if exchange.get("outcome") else line
