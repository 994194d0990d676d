"""Wording the journal. The briefing, the view, a record's own Markdown and its turns are made of the same lines."""

from collections.abc import Sequence
from typing import NamedTuple

from engram_hooks.journal.record import Record
from engram_hooks.store import turns
from engram_hooks.store.database import Database
from engram_hooks.store.facts import ACCEPTED, Check, Commit, EditedFile, Fact, FactKind, Outcome, detail, tasks_in
from engram_hooks.store.memories import Memory
from engram_hooks.store.turns import Stopped, TurnRow
from engram_hooks.text import sections
from engram_hooks.text.strings import both_ends, counted, one_line

_WHOLE = 10_000  # more than the journal keeps of a request or an answer
_LONGEST_ACTION = 160
_LAST_ACTIONS = 3
_MOST_COUNTED = 1000
_STOPS: dict[str, str] = {
    Stopped.UNANSWERED: "Cut off here, before any answer",
    Stopped.MID_TURN: "Cut off here, in mid-turn",
    Stopped.INTERRUPTED: "Interrupted here by the person",
    Stopped.API_ERROR: "Cut off here by an API error",
}


def quoted(text: str, limit: int) -> str:
    """On one line, so that no part of it can pass for another speaker's."""
    return both_ends(" ".join(text.split()), limit)


def person(text: str, limit: int = _WHOLE) -> str:
    return f"Person: {quoted(text, limit)}"


def model(text: str, limit: int = _WHOLE) -> str:
    return f"Model: {quoted(text, limit)}"


def action(fact: Fact) -> str:
    text = one_line(fact.text, _LONGEST_ACTION)
    if fact.kind == FactKind.COMMAND:
        text = f"ran {text}"
    remarks = "; ".join(map(str, filter(None, [detail(fact, "description"), fact.result])))
    return f"{text} ({remarks})" if remarks else text


def actions(found: Sequence[Fact]) -> str:
    return f"Then: {'; '.join(map(action, found))}"


def how_it_stopped(turn: TurnRow, is_running: bool = False) -> str:
    """Empty if it ended on an answer."""
    if is_running and turn.stopped in (Stopped.UNANSWERED, Stopped.MID_TURN):
        return "That turn is still under way."
    if not turn.stopped:
        return ""
    words = _STOPS.get(turn.stopped, turn.stopped)
    return f"{words}: {turn.error}" if turn.error else f"{words}."


def dialog(fact: Fact) -> str:
    answer = quoted(fact.result, _WHOLE)
    if fact.kind == FactKind.REFUSAL:
        return f"Person, stopping the model ({fact.text}): {answer}"
    return f'Person, asked "{fact.text}": {answer}' if fact.text else f"Person: {answer}"


def check(record: Record, found: Check, has_moved_on: bool = False) -> list[str]:
    """`has_moved_on`: the repository has changed since the record."""
    edits = record.count((FactKind.EDIT,), found.at, _MOST_COUNTED)
    since = counted(edits, "edit") if edits else "no edits"
    if has_moved_on or record.last_at(FactKind.OUTSIDE_COMMIT) >= found.at:
        since = "but the repository has changed"
    if found.outcome == Outcome.FAILED:
        return [f"Check: {found.command} {found.outcome}, {since} since", *(f"  {line}" for line in found.lines)]
    if found.outcome == Outcome.UNCLEAR:
        return [f'Check: {found.command}, {since} since. The model then said: "{line}"' for line in found.lines]
    totals = f" ({'; '.join(found.lines)})" if found.lines else ""
    return [f"Check: {found.command} {found.outcome}{totals}, {since} since"]


def tasks(fact: Fact | None) -> list[str]:
    found = tasks_in(fact) if fact else []
    return [f"{task['text']} (in progress)" if task["started"] else task["text"] for task in found]


def plan_heading(plan: Fact) -> str:
    return "Plan that the person accepted" if plan.result == ACCEPTED else "Plan"


def file(change: EditedFile) -> str:
    if change.deleted:
        return f"{change.path} (deleted)"
    return change.path


def commit(found: Commit) -> str:
    return f"{found.hash} {found.subject}".strip()


def last_turn(record: Record, limit: int = _WHOLE) -> list[str]:
    """The request and its answer, or what the model had said and done when it was cut off."""
    turn = record.last_turn
    timed = [(turn.at, person(turn.request, limit))] if turn.request else []
    if turn.answer:
        timed.append((turn.answered_at, model(turn.answer, limit)))
    if turn.stopped:
        timed += [(remark.at, model(remark.text, limit)) for remark in turn.remarks]
        timed += [(fact.at, actions([fact])) for fact in record.last_actions(_LAST_ACTIONS) if fact.at > turn.at]
    lines = [line for _, line in sorted(timed, key=lambda pair: pair[0])]
    return list(filter(None, [*lines, how_it_stopped(turn)]))


def by_section(record: Record) -> dict[str, list[str]]:
    """Where the session got to. Its turns have the rest."""
    plan = record.plan
    return {
        "Where it stopped": last_turn(record),
        "Checks": [line for found in reversed(record.checks) for line in check(record, found)],
        "Dialogs": list(map(dialog, record.dialogs)),
        "Tasks that were last open": tasks(record.open_tasks(since=0)),
        plan_heading(plan) if plan else "Plan": [f"> {line}" for line in plan.text.split("\n") if line] if plan else [],
        "Files changed": list(map(file, reversed(record.files))),
        "Commits": list(map(commit, reversed(record.commits))),
    }


def markdown(record: Record) -> str:
    items = {name: "\n".join(map(_item, lines)) for name, lines in by_section(record).items()}
    return sections.markdown(items).strip()


def _item(line: str) -> str:
    return line if line.startswith(("  ", "> ")) else f"- {line}"


def with_content(db: Database, memory: Memory) -> Memory:
    """A record's Markdown is not stored, since its rows give it. A record that came with other Markdown keeps it."""
    if memory.kind == "automatic" and not memory.content:
        return memory._replace(content=markdown(Record(db, memory)))
    return memory


class Turn(NamedTuple):
    """One request of the person's, and the last thing that the model said to it."""

    number: int  # from 1
    at: float
    request: str  # both ends of a long one, with a mark in place of each paste
    answer: str  # empty if the model said nothing
    stopped: str  # where, if it did not end on an answer
    commands: list[str]  # the first line of each


def whole_turns(db: Database, record_id: int) -> list[Turn]:
    return [
        Turn(
            number=row.number,
            at=row.at,
            request=row.request,
            answer=row.answer,
            stopped=str(row.stopped),
            commands=turns.commands_of(db, record_id, row),
        )
        for row in turns.of_record(db, record_id)
    ]


def whole_turn(turn: Turn) -> str:
    lines = [f"Turn {turn.number}", turn.request and f"Person: {turn.request}"]
    lines += [f"Ran: {command}" for command in turn.commands]
    lines += [turn.answer and f"Model: {turn.answer}", turn.stopped and f"It stopped there, {turn.stopped}."]
    return "\n".join(filter(None, lines))
