"""Adding edits, commits, checks and attempts to the record, and what each does to those that are already there."""

from collections.abc import Callable

from engram_hooks.journal.recorder import Recorder
from engram_hooks.protocol.record import Attempt, Change, Check, Commit, Outcome, PlanState, open_tasks
from engram_hooks.protocol.text import one_line

# How many of each the record keeps.
_FILES, _COMMITS, _CHECKS, _ATTEMPTS = 200, 30, 10, 8
# How many characters of each.
_PATH, _SUBJECT = 300, 160


def edited(recorder: Recorder, change: Change) -> None:
    """Shell edits and a subagent's arrive late, so their times say what they came before."""
    if change.at < recorder.summarised_at:
        return
    recorder.worked(change.at)
    recorder.activity.edits += 1
    record = recorder.record
    recorder.edited_paths[change.path] = change
    change.path = one_line(recorder.redact(change.path), _PATH)
    change.uncommitted = all(commit.at < change.at for commit in record.commits)
    record.is_committed &= not change.uncommitted
    record.files = [*(old for old in record.files if old.path != change.path), change][-_FILES:]
    for check in record.checks:
        if check.at < change.at:
            check.edits_since += 1
    is_under_way = record.plan_state == PlanState.FINISHED and "\n" in record.plan and change.uncommitted
    if record.plan_state == PlanState.APPROVED or is_under_way:
        record.plan_state = PlanState.STARTED


def committed(recorder: Recorder, commit: Commit, *, amends: bool, owes_a_summary: bool) -> None:
    if commit.at < recorder.summarised_at:
        return
    recorder.worked(commit.at)
    if owes_a_summary:
        recorder.activity.commits += 1
    record = recorder.record
    commit.subject = one_line(commit.subject, _SUBJECT)
    earlier = record.commits[:-1] if amends else record.commits
    record.is_committed = True
    record.commits = sorted([*earlier, commit], key=lambda each: each.at)[-_COMMITS:]
    for change in record.files:
        if change.at <= commit.at:
            change.uncommitted = False
    if record.plan_state in (PlanState.APPROVED, PlanState.STARTED) and not open_tasks(record):
        record.plan_state = PlanState.FINISHED


def checked(recorder: Recorder, check: Check, outdates: Callable[[Check, Check], bool]) -> None:
    if any(old.at > check.at and outdates(old, check) for old in recorder.record.checks):
        return
    kept = [old for old in recorder.record.checks if old.at > check.at or not outdates(check, old)]
    if check.outcome == Outcome.UNCLEAR:  # it says nothing against an earlier pass
        kept = [old for old in recorder.record.checks if old in kept or old.outcome == Outcome.PASSED]
        recorder.bookmark.unclear_check_at = check.at
    check.edits_since = sum(change.at > check.at for change in recorder.record.files)
    recorder.record.checks = sorted([*kept, check], key=lambda each: each.at)[-_CHECKS:]


def attempted(recorder: Recorder, attempt: Attempt) -> None:
    others = [
        old for old in recorder.record.attempts if (old.program, old.culprit) != (attempt.program, attempt.culprit)
    ]
    recorder.record.attempts = [*others, attempt][-_ATTEMPTS:]
