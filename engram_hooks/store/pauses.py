"""The times during which nothing may be remembered. They are stored as the moments of turning off and on, in turn."""

import json
from collections.abc import Iterable

from engram_hooks.values import Value

OPEN = float("inf")  # the end of a pause that has not ended


class Pause(Value):
    began: float
    ended: float = OPEN


def load(stored: str) -> list[Pause]:
    times = [*json.loads(stored), OPEN]
    return [Pause(began=began, ended=ended) for began, ended in zip(times[::2], times[1::2], strict=False)]


def dump(pauses: Iterable[Pause]) -> str:
    """Those that overlap become one."""
    times: list[float] = []
    for pause in sorted(pauses, key=lambda each: each.began):
        if times and pause.began <= times[-1]:
            times[-1] = max(times[-1], pause.ended)
        else:
            times += [pause.began, pause.ended]
    return json.dumps([time for time in times if time != OPEN])


def cover(pauses: Iterable[Pause], moment: float) -> bool:
    return any(pause.began <= moment < pause.ended for pause in pauses)


def is_open(pauses: Iterable[Pause]) -> bool:
    return any(pause.ended == OPEN for pause in pauses)


def closed(pauses: Iterable[Pause], moment: float) -> list[Pause]:
    """With the open one, if there is one, ended at this moment."""
    return [
        Pause(began=pause.began, ended=max(pause.began, moment)) if pause.ended == OPEN else pause for pause in pauses
    ]
