"""A session's turns as callers see them, whole."""

from typing import NamedTuple

from engram_hooks.store import searched_text, turns
from engram_hooks.store.database import Database


class Turn(NamedTuple):
    """One request of the person's, and the last thing that the model said to it."""

    number: int  # from 1
    at: float
    request: str  # both ends of a long one, with a mark in place of each paste
    answer: str  # empty if the model said nothing
    stopped: str  # where, if it did not end on an answer
    commands: list[str]  # the first line of each


def of_record(db: Database, record_id: int) -> list[Turn]:
    return [
        Turn(
            number=row.number,
            at=row.at,
            request=row.request,
            answer=row.answer,
            stopped=str(row.stopped),
            commands=searched_text.commands_of(db, record_id, row),
        )
        for row in turns.of_record(db, record_id)
    ]


def worded(turn: Turn) -> str:
    lines = [f"Turn {turn.number}", turn.request and f"Person: {turn.request}"]
    lines += [f"Ran: {command}" for command in turn.commands]
    lines += [turn.answer and f"Model: {turn.answer}", turn.stopped and f"It stopped there, {turn.stopped}."]
    return "\n".join(filter(None, lines))
