"""What goes wrong in session after session: a command that cannot work here, and a test that was already red."""

import re

from engram_hooks.journal import attempts, shell
from engram_hooks.journal.checks import outdates
from engram_hooks.journal.record import Record
from engram_hooks.store import facts
from engram_hooks.store.database import Database, now
from engram_hooks.store.facts import Attempt, Check, FactKind, Outcome, attempt_in, check_in
from engram_hooks.store.sessions import Session
from engram_hooks.text.strings import age, escaped

_LEAST_SESSIONS = 3
_MOST_LINES = 2
_RECORDS_WITH_ATTEMPTS, _RECORDS_WITH_CHECKS = 100, 20  # a project's latest
_COMMANDS_TO_FIND_ANOTHER_WAY = 5
_WHOLE_FILE = r"FAIL\s+\S+(?:\s+\(?[\d.]+ ?m?s\)?)?"
_TOTALS = r"\d+ (?:fail|pass|error|test|example|run|problem)"


def commands(db: Database, project_id: int) -> list[str]:
    """A line for each command that has failed alike in three sessions or more, and has not worked since."""
    failures: dict[tuple[str, str], dict[int, Attempt]] = {}  # the last in each record, newest first
    has_worked: set[tuple[str, str]] = set()
    for record_id, fact in facts.in_latest_records(db, project_id, FactKind.ATTEMPT, _RECORDS_WITH_ATTEMPTS):
        attempt = attempt_in(fact)
        key = attempt.program, attempt.culprit
        if not attempt.error:
            has_worked.add(key)
        elif key not in has_worked:
            failures.setdefault(key, {}).setdefault(record_id, attempt)
    repeated = sorted((each for each in failures.values() if len(each) >= _LEAST_SESSIONS), key=len, reverse=True)
    return [_line(db, each) for each in repeated[:_MOST_LINES]]


def _line(db: Database, failures: dict[int, Attempt]) -> str:
    tries = ((attempt, _done_instead(db, record_id, attempt)) for record_id, attempt in failures.items())
    example, instead = next((pair for pair in tries if pair[1]), (next(iter(failures.values())), ""))
    line = f"Keeps failing here: `{example.command}` ({example.error}, {len(failures)} sessions)."
    if instead:
        line += f" `{instead}` worked."
    return escaped(line)


def _done_instead(db: Database, record_id: int, failed: Attempt) -> str:
    """The command that soon afterwards did the job, if one did."""
    later = facts.between(db, record_id, FactKind.COMMAND, failed.at, most=_COMMANDS_TO_FIND_ANOTHER_WAY)
    worked = (fact for fact in later if not fact.result.lower().startswith(("failed", "no result")))
    return next(filter(None, (attempts.stand_in(shell.programs(fact.text), failed) for fact in worked)), "")


def with_earlier_failures(record: Record, session: Session) -> list[Check]:
    """Its checks. A line of a failure is marked if earlier sessions met it too, with no pass of that check between."""
    if not record.failing():
        return record.checks
    others = facts.in_latest_records(record.db, session.project_id, FactKind.CHECK, _RECORDS_WITH_CHECKS)
    earlier = [check_in(fact) for id, fact in others if id != record.id and fact.at < session.started_at]
    return [_compared(check, earlier) if check.outcome == Outcome.FAILED else check for check in record.checks]


def _compared(failing: Check, earlier: list[Check]) -> Check:
    """`earlier` are newest first."""
    since: dict[str, float] = {}
    for old in earlier:
        if old.outcome == Outcome.PASSED and outdates(old, failing):
            break
        if old.outcome == Outcome.FAILED:
            since |= {_test_in(line): old.at for line in old.lines if _test_in(line)}
    return failing._replace(lines=[_marked(line, since.get(_test_in(line))) for line in failing.lines])


def _test_in(line: str) -> str:
    """What names the failure from run to run. Empty for totals, a place, a bare error or a whole file's failure."""
    line = " ".join(line.split())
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
