"""A thread can pass back and forth between sessions, so a record is not the last word on its own checks."""

from collections.abc import Sequence

from engram_hooks.protocol.record import Check, Record


def bring_up_to_date(own: Record, others: Sequence[Record]) -> None:
    """Another session's later run replaces a check, and every session's edits count against a check."""
    later = [run for other in others for run in other.checks if any(_replaces(run, old) for old in own.checks)]
    standing = [check for check in (*own.checks, *later) if not any(_replaces(run, check) for run in later)]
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
