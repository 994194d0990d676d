"""Sessions that are dated in the future, by a clock that has since been put right. They would lead for ever.

Only the times by which sessions are ranked move. A memory keeps the date that it was given.
"""

from engram_hooks.store.database import Database, now

_SLACK = 120.0  # seconds by which two machines' clocks can differ
_MOST_MISDATED = 20  # with more sessions than this in the future, it is today's clock that is wrong
_STEP = 0.001


def pull_back(db: Database, project_id: int) -> None:
    """Each goes just before the first memory that was saved after it, and they keep their order."""
    present = now()
    sql = (  # the lists let the index be used
        "SELECT id FROM sessions WHERE project_id = ? AND importance IN (0, 1, 2) AND attended IN (0, 1) "
        "AND active_at > ? ORDER BY active_at DESC LIMIT ?"
    )
    ids = [row[0] for row in db.run(sql, project_id, present + _SLACK, _MOST_MISDATED + 1)]
    if not 0 < len(ids) <= _MOST_MISDATED:
        return
    with db.write():
        for place, id in enumerate(ids, start=1):
            at = _next_save(db, id, present) - place * _STEP
            db.run("UPDATE sessions SET active_at = ?1, started_at = min(started_at, ?1) WHERE id = ?2", at, id)


def _next_save(db: Database, session_id: str, present: float) -> float:
    sql = (
        "SELECT created_at FROM memories WHERE id > (SELECT max(id) FROM memories WHERE session_id = ?) "
        "AND created_at <= ? ORDER BY id LIMIT 1"
    )
    row = db.run(sql, session_id, present).fetchone()
    return row[0] if row else present
