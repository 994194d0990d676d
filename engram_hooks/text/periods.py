"""A stretch of time, from the dates or ages that a person or a model gives. No date is ever read from a prompt."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from engram_hooks.errors import InvalidInput
from engram_hooks.text.strings import DAY, one_line, printable

_AGE = r"(\d{1,6}) ?(h|hours?|d|days?|w|weeks?|m|months?|y|years?)"
_SECONDS = {"h": 3600, "d": DAY, "w": 7 * DAY, "m": 30 * DAY, "y": 365 * DAY}
_DAYS_AGO = {"today": 0, "hoy": 0, "yesterday": 1, "ayer": 1}
_LONGEST_QUOTED = 40


class Period(NamedTuple):
    began: float = 0.0
    ended: float = float("inf")  # the first moment that is not in it


def seconds_in(age: str) -> int | None:
    """For an age such as 12h, 3d or 2 weeks. None for any other text."""
    found = re.fullmatch(_AGE, age.strip().lower())
    return int(found[1]) * _SECONDS[found[2][0]] if found else None


def between(since: str | None, until: str | None, present: float) -> Period | None:
    """Both days are included, in local time. None if neither is given."""
    if not (since or until):
        return None
    period = Period()
    if since:
        period = period._replace(began=_span("since", since, present).began)
    if until:
        period = period._replace(ended=_span("until", until, present).ended)
    if period.began >= period.ended:
        raise InvalidInput(
            "No time lies between since and until. since is the earlier: the older date, or greater age."
        )
    return period


def _span(name: str, text: str, present: float) -> Period:
    """A whole day, or else one moment."""
    text = text.strip()
    is_unclear = text.lower().endswith("m")  # minutes, or months
    if not is_unclear and (seconds := seconds_in(text)) is not None:
        return Period(began=present - seconds, ended=present - seconds)
    try:
        if text.lower() in _DAYS_AGO:
            return _day(date.fromtimestamp(present) - timedelta(days=_DAYS_AGO[text.lower()]))
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return _day(date.fromisoformat(text))
        if ":" in text:
            moment = datetime.fromisoformat(text).timestamp()
            return Period(began=moment, ended=moment)
    except (ValueError, OverflowError, OSError):
        pass
    raise InvalidInput(
        f"{name} ({_quoted(text)}) is no date. Give one such as {date.fromtimestamp(present)}, "
        "or today, yesterday, or an age such as 12h, 3d, 2w or 6months."
    )


def _day(day: date) -> Period:
    """From midnight to midnight, which is not 24 hours when the clocks change."""
    midnight = datetime(day.year, day.month, day.day)
    return Period(began=midnight.timestamp(), ended=(midnight + timedelta(days=1)).timestamp())


def _quoted(text: str) -> str:
    return one_line(printable(text), _LONGEST_QUOTED)
