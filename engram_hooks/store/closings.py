"""That a piece of work or a step was closed, continued by a later summary, or opened again. The latest holds.

A piece of work is a summary, or a session's record. Rows are only appended, so importing them is a union. A row counts
while the summary that caused it is live: deleting or rewinding a summary takes back all that it did.

`step_lists.open_at` is when a list with an open step was last touched, and NULL for any other list. It follows from the
closings, so whatever changes a list, a closing or the summary that caused one calls `update_open_lists`.
"""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from engram_hooks.store.database import Database, new_uid, now

ON_REQUEST = "closed on request"
TICK = 1e-5  # seconds by which one row is put after another

# For a row that continues some work: nobody has opened that work again since.
STILL_CONTINUES = """
    closings.state = 'continued' AND NOT closings.withdrawn AND NOT EXISTS (
        SELECT 1 FROM closings AS later
        WHERE later.memory_id = closings.memory_id AND later.step = '' AND later.state = 'open'
        AND later.at > closings.at AND NOT later.withdrawn
    )
"""

# Whether a closing holds.
HOLDS = "NOT closings.withdrawn AND (SELECT deleted_at FROM memories WHERE id = closings.cause_id) IS NULL"
_IS_OPEN = f"""coalesce((
    SELECT state FROM closings WHERE closings.memory_id = step_lists.memory_id AND step = {{step}} AND {HOLDS}
    ORDER BY closings.at DESC LIMIT 1
), 'open') = 'open'"""
_REVIEW = f"""
    UPDATE step_lists SET open_at = (
        SELECT max(step_lists.at, coalesce((SELECT max(at) FROM closings WHERE memory_id = memories.id), 0))
        FROM memories WHERE id = step_lists.memory_id AND deleted_at IS NULL AND {_IS_OPEN.format(step="''")}
        AND EXISTS (SELECT 1 FROM json_each(steps) AS each WHERE {_IS_OPEN.format(step="each.value")})
    )
"""


class ClosingState(StrEnum):
    """The values are stored and exported."""

    REOPENED = "open"
    CLOSED = "done"
    CONTINUED = "continued"


class Closing(NamedTuple):
    uid: str
    memory_id: int  # the summary or the record. Of a record, only what it had left by `at` is concerned
    step: str  # the step's text, so that a correction to the rest of the summary changes nothing. Empty for all of it
    state: str
    reason: str
    at: float
    cause_id: int | None = None  # the summary that did it
    session_id: str = ""  # in which it was asked for
    withdrawn: bool = False  # by a rewind


def append(
    db: Database,
    memory_id: int,
    change: ClosingState,
    *,
    step: str = "",
    cause_id: int | None = None,
    session_id: str = "",
) -> None:
    """It goes after all that the memory has, though another machine's clock be ahead."""
    times = "SELECT at FROM closings WHERE memory_id = ?1 UNION SELECT updated_at FROM memories WHERE id = ?1"
    [last] = db.run(f"SELECT max(at) FROM ({times})", memory_id).fetchone()
    closing = Closing(
        uid=new_uid(),
        memory_id=memory_id,
        step=step,
        state=change,
        reason=ON_REQUEST if change is ClosingState.CLOSED else "",
        at=max(now(), last + TICK),
        cause_id=cause_id,
        session_id=session_id,
    )
    add(db, closing)


def add(db: Database, closing: Closing) -> None:
    """A closing that is already here, as in a second import, can only become withdrawn."""
    sql = (
        "INSERT INTO closings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (uid) DO UPDATE SET withdrawn = max(withdrawn, excluded.withdrawn)"
    )
    what = db.clean(closing.step), closing.state, db.clean(closing.reason), round(closing.at, 6)
    db.run(sql, closing.uid, closing.memory_id, *what, closing.cause_id, closing.session_id, closing.withdrawn)
    update_open_lists(db, [closing.memory_id])


def withdraw(db: Database, session_id: str, began: float, ended: float) -> None:
    """Those that the session asked for between these times. What a summary did goes with that summary instead."""
    asked = "session_id = ? AND at >= ? AND at < ? AND cause_id IS NULL"
    db.run(f"UPDATE closings SET withdrawn = 1 WHERE {asked}", session_id, began, ended)
    update_open_lists(db, [each.memory_id for each in _select(db, asked, session_id, began, ended)])


def link_around(db: Database, summary_id: int) -> None:
    """Before a summary is deleted or erased. Whatever continues it then continues what it did, which stays replaced."""
    for closing in _links_around(db, summary_id):
        add(db, closing)


def unlink_around(db: Database, summary_id: int) -> None:
    """Once the summary is restored."""
    for closing in _links_around(db, summary_id):
        db.run("DELETE FROM closings WHERE uid = ?", closing.uid)
        update_open_lists(db, [closing.memory_id])


def _links_around(db: Database, summary_id: int) -> Iterator[Closing]:
    from hashlib import sha256  # no hook needs it

    for later in continuations_of(db, summary_id):
        for closing in continued_by(db, summary_id):
            uid = sha256(f"{closing.uid} {later.uid}".encode()).hexdigest()
            yield closing._replace(uid=uid, cause_id=later.cause_id)


def _select(db: Database, condition: str, *parameters: object) -> list[Closing]:
    """Oldest first."""
    rows = db.rows(f"SELECT * FROM closings WHERE {condition} ORDER BY at, uid", *parameters)
    for row in rows:
        row["withdrawn"] = bool(row["withdrawn"])
    return [Closing(**row) for row in rows]


def latest(db: Database, memory_id: int) -> dict[str, Closing]:
    """By the step's text, and under "" for the whole."""
    return {each.step: each for each in _select(db, f"memory_id = ? AND {HOLDS}", memory_id)}


def closed_steps(db: Database, memory_id: int) -> set[str]:
    """Their texts, and "" if the whole is closed."""
    return {step for step, each in latest(db, memory_id).items() if each.state == ClosingState.CLOSED}


def continuations_of(db: Database, memory_id: int) -> list[Closing]:
    """Each one's `cause_id` is a summary that continues this work. There are two if two sessions did so at once."""
    return _select(db, f"memory_id = ? AND {STILL_CONTINUES} AND {HOLDS}", memory_id)


def continued_by(db: Database, summary_id: int) -> list[Closing]:
    """Each one's `memory_id` is some work that this summary continues."""
    return _select(db, f"cause_id = ? AND {STILL_CONTINUES}", summary_id)


def continuations_elsewhere(db: Database, session_id: str, since: float) -> list[Closing]:
    """Of this session's work, by other sessions."""
    own = "memory_id IN (SELECT id FROM memories WHERE session_id = ?1 AND kind IN ('summary', 'automatic'))"
    return _select(db, f"{own} AND session_id != ?1 AND at > ?2 AND {STILL_CONTINUES} AND {HOLDS}", session_id, since)


def ever_of(db: Database, memory_id: int) -> list[Closing]:
    return _select(db, "memory_id = ?", memory_id)


def update_open_lists(db: Database, ids: Iterable[int]) -> None:
    db.run(f"{_REVIEW} WHERE memory_id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def update_all_open_lists(db: Database) -> None:
    db.run(_REVIEW)


def changed_by(db: Database, summary_id: int) -> list[int]:
    """The work that this summary has closed or continued."""
    return [id for (id,) in db.run("SELECT memory_id FROM closings WHERE cause_id = ?", summary_id)]
