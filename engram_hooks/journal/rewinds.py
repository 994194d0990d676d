"""Noticing that the person has rewound the conversation.

A rewind leaves the abandoned turns in the transcript, and the next request follows the same point as
the first of them. The record cannot be unfolded, so the transcript is read again without those turns.
"""

from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.values import Value

_MOST_PARENTS = 200  # so a rewind over more requests than this goes unnoticed


class Rewind(Value):
    parent: str  # the point that the person went back to
    turn: str  # the request that now follows it
    began: float  # the abandoned turns lie between these two times
    ended: float


def follow(mark: Bookmark, parent: str, turn: str, at: float) -> Rewind | None:
    """Note that a request follows `parent`. If that reveals a rewind that was not known, return it."""
    known = mark.rewinds.get(parent)
    if mark.abandoned and mark.abandoned != parent:
        return None
    if known and parent not in mark.parents and known["turn"] != turn:
        mark.abandoned = parent
        return None
    mark.abandoned = ""
    if parent in mark.parents:
        return Rewind(parent=parent, turn=turn, began=known["began"] if known else mark.parents[parent], ended=at)
    mark.parents[parent] = at
    if len(mark.parents) > _MOST_PARENTS:
        del mark.parents[next(iter(mark.parents))]
    return None


def covers(mark: Bookmark, at: float) -> bool:
    return any(rewind["began"] <= at < rewind["ended"] for rewind in mark.rewinds.values())
