"""Wording an automatic record. The briefing and the record's own Markdown are made of the same lines."""

from collections.abc import Sequence

from engram_hooks.protocol import plans, sections
from engram_hooks.protocol.record import (
    Action,
    Change,
    Check,
    Commit,
    Exchange,
    Outcome,
    PlanState,
    Record,
    Timing,
    has_unstarted_plan,
    open_tasks,
)
from engram_hooks.protocol.text import both_ends, counted, one_line

_WHOLE = 10_000  # more than the recorder keeps of anything
_ONE_LINE_PLANS = (PlanState.REFUSED, PlanState.FINISHED, PlanState.EARLIER)


def quoted(text: str, limit: int) -> str:
    return f'"{both_ends(" ".join(text.split()), limit)}"'


def asked(record: Record, limit: int, label: str = "Asked") -> list[str]:
    lines = []
    if record.asked:
        lines.append(f"{label}: {quoted(record.asked, limit)}")
    if record.answering:
        lines.append(f"In reply to: {quoted(record.answering, limit)}")
    return lines


def remarks(record: Record, limit: int) -> list[str]:
    """For a turn that was cut off. Each from its start, which is where a finding is stated."""
    if not record.stopped:
        return []
    labels = {False: "Said", True: "Said before that request"}
    return [f'{labels[each.is_earlier]}: "{one_line(each.text, limit)}"' for each in record.remarks]


def ending(record: Record, limit: int) -> list[str]:
    """The last thing said, among the last actions, and how the turn stopped."""
    lines = _actions("Before that request", record.actions, Timing.BEFORE_ASKED)
    lines += _actions("Did", record.actions, Timing.BEFORE_SAID)
    if record.said:
        lines.append(f"Said: {quoted(record.said, limit)}")
    lines += _actions("Then", record.actions, Timing.LAST)
    if record.stopped:
        lines.append(": ".join(filter(None, ["Stopped", record.stopped, record.error])))
    return lines


def _actions(label: str, actions: Sequence[Action], order: Timing) -> list[str]:
    worded = [_with_remark(action.text, action.result) for action in actions if action.order == order]
    return [f"{label}: {'; '.join(worded)}"] if worded else []


def _with_remark(text: str, remark: str) -> str:
    return f"{text} ({remark})" if remark else text


def checks(found: Sequence[Check], has_moved_on: bool = False) -> list[str]:
    """Newest first. `has_moved_on`: the repository has changed since the record."""
    lines = []
    for check in reversed(found):
        if check.edits_since:
            since = counted(check.edits_since, "edit")
        else:
            since = "no edits"
        if has_moved_on or check.is_stale:
            since = "but the repository has changed"
        if check.outcome == Outcome.FAILED:
            lines.append(f"Check: {check.command} {check.outcome}, {since} since")
            lines += [f"  {line}" for line in check.lines]
        elif check.outcome == Outcome.UNCLEAR:
            lines += [f'Check: {check.command}, {since} since. The model then said: "{line}"' for line in check.lines]
        else:
            result = _with_remark(check.outcome, "; ".join(check.lines))
            lines.append(f"Check: {check.command} {result}, {since} since")
    return lines


def tasks(record: Record) -> list[str]:
    return [f"{task.text} (in progress)" if task.started else task.text for task in open_tasks(record)]


def plan(record: Record, whole_in: int = 0) -> list[str]:
    """With `whole_in`, the `#id` of the record, a long plan is cut to its gist."""
    lines = [line for line in record.plan.split("\n") if line.strip()]
    if not lines:
        return []
    if record.plan_state in _ONE_LINE_PLANS and not has_unstarted_plan(record):
        return [f"Plan, {record.plan_state}: {plans.title(record.plan)}"]
    if whole_in and not plans.is_short(record.plan):
        heading = f"Plan, {record.plan_state} (its gist; mem_get_observation {whole_in} has it whole):"
        return [heading, *(f"> {line}" for line in plans.gist(record.plan))]
    return [f"Plan, {record.plan_state}:", *(f"> {line}" for line in lines)]


def earlier(exchanges: Sequence[Exchange], limit: int) -> list[str]:
    """Newest first."""
    lines = []
    for exchange in reversed(exchanges):
        line = f"Earlier: {quoted(exchange.asked, limit)}"
        lines.append(f"{line} -> {one_line(exchange.outcome, limit)}" if exchange.outcome else line)
    return lines


def file(change: Change) -> str:
    if change.deleted:
        return f"{change.path} (deleted)"
    return change.path


def commits(record: Record) -> list[str]:
    return commit_lines(record.commits)


def commit_lines(found: Sequence[Commit]) -> list[str]:
    """Newest first."""
    return [f"{commit.hash} {commit.subject}".strip() for commit in reversed(found)]


def by_section(record: Record) -> dict[str, Sequence[str]]:
    return {
        "Where it stopped": [*asked(record, _WHOLE), *remarks(record, _WHOLE), *ending(record, _WHOLE)],
        "Checks": checks(record.checks),
        "Decisions": record.decisions,
        "Open tasks": tasks(record),
        "Plan": plan(record),
        "Earlier requests": earlier(record.earlier, _WHOLE),
        "Files changed": [file(change) for change in reversed(record.files)],
        "Commits": commits(record),
    }


def markdown(record: Record) -> str:
    return sections.markdown({name: "\n".join(map(_item, lines)) for name, lines in by_section(record).items()})


def _item(line: str) -> str:
    return line if line.startswith(("  ", "> ")) else f"- {line}"


def plain_text(record: Record) -> str:
    """Its words without labels. Earlier answers are left out, since the session's turns have those whole."""
    texts = [record.asked, record.answering, record.said, *record.decisions, *tasks(record), record.plan]
    texts += [line for check in record.checks for line in (check.command, *check.lines)]
    texts += [change.path for change in record.files]
    texts += [remark.text for remark in record.remarks if record.stopped]
    texts += commits(record)
    texts += [exchange.asked for exchange in record.earlier]
    return "\n".join(filter(None, texts))
