"""The times during which nothing may be remembered. They are stored as the moments of turning off and on, in turn."""

import json
from collections.abc import Iterable
from typing import NamedTuple

OPEN = float("inf")  # the end of a pause that has not ended


class Pause(NamedTuple):
    began: float
    ended: float = OPEN


def load(stored: str) -> list[Pause]:
    return from_times(json.loads(stored))


def dump(pauses: Iterable[Pause]) -> str:
    return json.dumps(as_times(pauses))


def from_times(times: list[float]) -> list[Pause]:
    return [Pause(began=began, ended=ended) for began, ended in zip(times[::2], [*times, OPEN][1::2], strict=True)]


def as_times(pauses: Iterable[Pause]) -> list[float]:
    """Those that overlap become one."""
    times: list[float] = []
    for pause in sorted(pauses, key=lambda each: each.began):
        if times and pause.began <= times[-1]:
            times[-1] = max(times[-1], pause.ended)
        else:
            times += [pause.began, pause.ended]
    return [time for time in times if time != OPEN]


def joined(pauses: Iterable[Pause]) -> list[Pause]:
    return from_times(as_times(pauses))


def cover(pauses: Iterable[Pause], moment: float) -> bool:
    return any(pause.began <= moment < pause.ended for pause in pauses)


def is_open(pauses: Iterable[Pause]) -> bool:
    return any(pause.ended == OPEN for pause in pauses)


def closed(pauses: Iterable[Pause], moment: float) -> list[Pause]:
    """With the open one, if there is one, ended at this moment."""
    return [
        Pause(began=pause.began, ended=max(pause.began, moment)) if pause.ended == OPEN else pause for pause in pauses
    ]


def updated(ours: list[Pause], newer: list[Pause]) -> list[Pause]:
    """With a newer account of the same switches, which may have seen our open pause end."""
    kept = [pause for pause in ours if pause.ended != OPEN or not cover(newer, pause.began)]
    return joined(kept + newer)


def is_ahead(pauses: Iterable[Pause], present: float) -> bool:
    return any(pause.began > present for pause in pauses)
