"""A thread can pass back and forth between sessions, so a record is not the last word on its own checks."""

from collections.abc import Sequence

from engram_hooks.protocol.record import Check, Outcome, Record


def bring_up_to_date(own: Record, others: Sequence[Record], summarised_at: float) -> None:
    """Take in the other sessions' later runs and failures. `summarised_at` is the time of the latest summary."""
    records = [own, *others]
    runs = [run for found in records for run in found.checks]
    latest = [check for check in runs if not any(_replaces(run, check) for run in runs)]
    for check in latest:
        _count_edits(check, elsewhere=[found for found in records if check not in found.checks])
    told = [check for check in latest if _is_worth_telling(check, own, summarised_at)]
    own.checks = sorted(told, key=lambda check: check.at)


def _count_edits(check: Check, elsewhere: Sequence[Record]) -> None:
    check.edits_since += sum(change.at > check.at for found in elsewhere for change in found.files)
    check.is_stale |= any(found.summarised_edit_at > check.at for found in elsewhere)


def _is_worth_telling(check: Check, own: Record, summarised_at: float) -> bool:
    if check in own.checks or any(_replaces(check, old) for old in own.checks):
        return True
    if check.outcome != Outcome.FAILED:
        return False
    # Once a summary has accounted for a failure, any change may have been its fix.
    return check.at > summarised_at or not (check.edits_since or check.is_stale)


def _replaces(new: Check, old: Check) -> bool:
    if new.at <= old.at:
        return False
    from engram_hooks.capture import checks

    return checks.outdates(new, old)
