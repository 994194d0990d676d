"""A thread can pass back and forth between sessions, so a record is not the last word on its own checks."""

from collections.abc import Sequence

from engram_hooks.protocol.record import Check, Outcome, Record


def bring_up_to_date(own: Record, others: Sequence[Record]) -> None:
    """Take in the other sessions' failures and later runs. Every session's edits count against a check."""
    theirs = [run for other in others for run in other.checks]
    taken = [run for run in theirs if run.outcome == Outcome.FAILED or any(_replaces(run, old) for old in own.checks)]
    every_run = [*own.checks, *theirs]
    standing = [check for check in (*own.checks, *taken) if not any(_replaces(run, check) for run in every_run)]
    for check in standing:
        elsewhere = [found for found in (own, *others) if check not in found.checks]
        check.edits_since += sum(change.at > check.at for found in elsewhere for change in found.files)
        check.is_stale |= any(found.summarised_edit_at > check.at for found in elsewhere)
    own.checks = sorted(standing, key=lambda check: check.at)


def _replaces(new: Check, old: Check) -> bool:
    if new.at <= old.at:
        return False
    from engram_hooks.capture import checks

    return checks.outdates(new, old)
