"""What goes wrong in session after session: a command that cannot work here, and a test that was already red."""

import re

from engram_hooks.protocol.record import Attempt, Check, Outcome
from engram_hooks.protocol.text import age, escaped
from engram_hooks.store import memories
from engram_hooks.store.database import Database, now
from engram_hooks.work.handoff import Handoff

_LEAST_SESSIONS = 3
_MOST_LINES = 2
_SESSIONS_COMPARED = 20
_WHOLE_FILE = r"FAIL\s+\S+(?:\s+\(?[\d.]+ ?m?s\)?)?"
_TOTALS = r"\d+ (?:fail|pass|error|test|example|run|problem)"


def commands(db: Database, project_id: int) -> list[str]:
    """A line for each command that has failed alike in three sessions or more, and has not worked since."""
    failures: dict[tuple[str, str], list[Attempt]] = {}
    has_worked: set[tuple[str, str]] = set()
    attempts = [
        Attempt(**item) for _, items in memories.in_latest_records(db, project_id, "attempts") for item in items
    ]
    for attempt in sorted(attempts, key=lambda each: -each.at):
        key = attempt.program, attempt.culprit
        if not attempt.error:
            has_worked.add(key)
        elif key not in has_worked:
            failures.setdefault(key, []).append(attempt)  # a record has one attempt for each key
    repeated = sorted((each for each in failures.values() if len(each) >= _LEAST_SESSIONS), key=len, reverse=True)
    return [_line(each) for each in repeated[:_MOST_LINES]]


def _line(failures: list[Attempt]) -> str:
    """`failures` are newest first."""
    example = next((each for each in failures if each.instead), failures[0])
    line = f"Keeps failing here: `{example.command}` ({example.error}, {len(failures)} sessions)."
    if example.instead:
        line += f" `{example.instead}` worked."
    return escaped(line)


def mark_what_was_already_failing(db: Database, lead: Handoff) -> None:
    """Add a remark to each line of a failure that earlier sessions met too, with no pass of that check between."""
    failing = [check for check in lead.record.checks if check.outcome == Outcome.FAILED]
    if not (failing and lead.record_memory):
        return
    from engram_hooks.journal.checks import outdates

    records = memories.in_latest_records(db, lead.session.project_id, "checks", _SESSIONS_COMPARED)
    earlier = [Check(**item) for id, items in records if id != lead.record_memory.id for item in items]
    earlier = sorted((old for old in earlier if old.at < lead.session.started_at), key=lambda old: -old.at)
    for check in failing:
        since: dict[str, float] = {}
        for old in earlier:
            if old.outcome == Outcome.PASSED and outdates(old, check):
                break
            if old.outcome == Outcome.FAILED:
                since |= {_test_in(line): old.at for line in old.lines if _test_in(line)}
        check.lines = [_marked(line, since.get(_test_in(line))) for line in check.lines]


def _test_in(line: str) -> str:
    """What names the failure from run to run. Empty for totals, a place, a bare error or a whole file's failure."""
    if (
        line.startswith(("at ", "E "))
        or re.fullmatch(_WHOLE_FILE, line)
        or re.search(_TOTALS, line)
        or len(line.split()) < 2
    ):
        return ""
    return re.sub(r"^\d+\) |\([\d.]+m?s\)|\[[\d.]+ ?m?s\]", "", line).partition(" - ")[0].strip()


def _marked(line: str, failed_at: float | None) -> str:
    if failed_at is None:
        return line
    return f"{line} [failing since before this work: first seen {age(now() - failed_at)}]"
