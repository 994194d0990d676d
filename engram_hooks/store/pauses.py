"""The times during which nothing may be remembered. They are stored as the moments of turning off and on, in turn."""

import json
from collections.abc import Iterable

from engram_hooks.values import Value

OPEN = float("inf")  # the end of a pause that has not ended


class Pause(Value):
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


def reconciled(ours: list[Pause], theirs: list[Pause]) -> list[Pause]:
    """From two accounts of the same switches. A pause that one account has seen end is over."""
    ended = [pause for pause in ours + theirs if pause.ended != OPEN]
    still_open = [
        pause
        for pause in ours + theirs
        if pause.ended == OPEN and not any(each.began <= pause.began <= each.ended for each in ended)
    ]
    return joined(ended + still_open)


def is_ahead(pauses: Iterable[Pause], present: float) -> bool:
    return any(time > present for time in as_times(pauses))


def pulled_back(pauses: Iterable[Pause], earliest: float, present: float) -> list[Pause]:
    """With no time in the future. A pause is made as long as it can have been."""
    found = []
    for pause in pauses:
        began = earliest if pause.began > present else pause.began
        ended = pause.ended if pause.ended == OPEN else min(pause.ended, present)
        found.append(Pause(began=began, ended=ended))
    return found
