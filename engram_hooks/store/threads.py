"""Threads: pieces of work, each with the sessions that belong to it. `next_steps.py` has their steps."""

from enum import IntEnum, StrEnum

from engram_hooks.store.database import Database, now, stored_path
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.values import Value


class State(StrEnum):
    """Of a thread or a step. The values are stored, exported and shown."""

    OPEN = "open"
    ASIDE = "set aside"  # by a guess, so it is still counted and listed
    DONE = "done"
    MOVED = "moved"  # another thread has taken it over
    WITHDRAWN = "withdrawn"  # its handoff was deleted or rewound


class Rank(IntEnum):
    """The higher is picked up first."""

    SCRIPTED = 0
    TALK = 1
    WORK = 2


class StoredThread(Value):
    id: int  # never shown: a thread is known by `memory_id`
    project_id: int
    memory_id: int  # its newest handoff
    branch: str
    rank: int
    state: str
    reason: str  # why it is not open
    loose_end: str  # what keeps it open besides steps, such as "a failing check"
    touched_at: float
    closed_at: float  # when it was closed on request; 0 if it was not
    reopened_at: float  # when a close was last undone
    joined_to: int | None  # the thread that it has moved to
    last_step: int  # the highest number given
    steps_aside: int


def _select(db: Database, clause: str, *parameters: object) -> list[StoredThread]:
    return [StoredThread(**row) for row in db.rows(f"SELECT * FROM threads {clause}", *parameters)]


def _set(db: Database, thread: StoredThread, **fields: object) -> None:
    if changed := {name: value for name, value in fields.items() if getattr(thread, name) != value}:
        db.update("threads", thread.id, changed)
        vars(thread).update(changed)


def get(db: Database, id: int) -> StoredThread:
    return _select(db, "WHERE id = ?", id)[0]


def begun_by(db: Database, session_id: str) -> StoredThread | None:
    """The session's thread, even if that has since moved."""
    return next(iter(_select(db, "WHERE id = (SELECT thread_id FROM members WHERE session_id = ?)", session_id)), None)


def of_session(db: Database, session_id: str) -> StoredThread | None:
    thread = begun_by(db, session_id)
    return final(db, thread) if thread else None


def final(db: Database, thread: StoredThread) -> StoredThread:
    """The thread itself, or the one that it has moved to."""
    while thread.joined_to:
        thread = get(db, thread.joined_to)
    return thread


def led_by(db: Database, memory_id: int) -> list[StoredThread]:
    return _select(db, "WHERE memory_id = ?", memory_id)


def joined_to(db: Database, thread: StoredThread) -> list[StoredThread]:
    return _select(db, "WHERE joined_to = ? ORDER BY touched_at DESC", thread.id)


def members(db: Database, thread: StoredThread) -> list[str]:
    """Its sessions, newest first."""
    sql = "SELECT id FROM members JOIN sessions ON id = session_id WHERE thread_id = ? ORDER BY active_at DESC"
    return [row[0] for row in db.run(sql, thread.id)]


def other_sessions(db: Database, session: Session, limit: int) -> list[str]:
    """The other members of its thread, and of threads that have joined it, on its branch and tree. Newest first."""
    thread = of_session(db, session.id)
    if thread is None:
        return []
    sql = """
        WITH RECURSIVE joined (id) AS (
            SELECT ? UNION SELECT threads.id FROM joined JOIN threads ON joined_to = joined.id
        )
        SELECT sessions.id FROM joined JOIN members ON thread_id = joined.id JOIN sessions ON sessions.id = session_id
        WHERE sessions.id != ? AND root = ? AND branch = ? ORDER BY active_at DESC LIMIT ?
    """
    return [row[0] for row in db.run(sql, thread.id, session.id, stored_path(session.root), session.branch, limit)]


def of_project(db: Database, project_id: int) -> list[StoredThread]:
    return _select(db, "WHERE project_id = ? ORDER BY id", project_id)


def latest(
    db: Database, project_id: int, state: State, limit: int, since: float = 0, until: float = float("inf")
) -> list[StoredThread]:
    clause = "WHERE project_id = ? AND state = ? AND touched_at BETWEEN ? AND ? ORDER BY touched_at DESC LIMIT ?"
    return _select(db, clause, project_id, state, since, until, limit)


def ranked(db: Database, project_id: int, branch: str, since: float, limit: int) -> list[StoredThread]:
    """The open ones: by `Rank`, then this branch's before another's, and then the newest."""
    where = "WHERE state = 'open' AND project_id = ? AND rank = ? AND touched_at >= ?"
    order = "ORDER BY touched_at DESC LIMIT ?"
    found: dict[int, StoredThread] = {}
    for rank in sorted(Rank, reverse=True):
        same = _select(db, f"{where} AND branch = ? {order}", project_id, rank, since, branch, limit)
        others = _select(db, f"{where} {order}", project_id, rank, since, limit)
        found |= {thread.id: thread for thread in same + others}
    if limit >= 0:
        return list(found.values())[:limit]
    return list(found.values())


def count(db: Database, project_id: int, state: State, since: float = 0, until: float = float("inf")) -> int:
    sql = "SELECT count(*) FROM threads WHERE project_id = ? AND state = ? AND touched_at >= ? AND touched_at < ?"
    return db.number(sql, project_id, state, since, until)


def with_steps_aside(db: Database, project_id: int) -> list[StoredThread]:
    return _select(db, "WHERE steps_aside AND project_id = ? ORDER BY touched_at DESC", project_id)


def count_steps_aside(db: Database, project_id: int, since: float) -> int:
    sql = "SELECT sum(steps_aside) FROM threads WHERE steps_aside AND project_id = ? AND touched_at >= ?"
    return db.number(sql, project_id, since)


def _rank(session: Session) -> Rank:
    if not session.attended:
        return Rank.SCRIPTED
    if session.importance is Importance.WORK:
        return Rank.WORK
    return Rank.TALK


def begin(db: Database, session: Session, handoff: Memory) -> StoredThread:
    fields = {"project_id": session.project_id, "memory_id": handoff.id, "branch": session.branch}
    fields |= {"rank": _rank(session), "state": State.OPEN, "reason": "", "loose_end": "", "closed_at": 0}
    fields |= {"touched_at": session.active_at, "reopened_at": 0, "last_step": 0, "steps_aside": 0}
    thread = get(db, db.insert("threads", fields))
    add_member(db, thread, session.id)
    return thread


def add_member(db: Database, thread: StoredThread, session_id: str) -> None:
    db.run("INSERT OR REPLACE INTO members VALUES (?, ?)", session_id, thread.id)


def remove_member(db: Database, session_id: str) -> None:
    db.run("DELETE FROM members WHERE session_id = ?", session_id)


def handed_to(db: Database, thread: StoredThread, session: Session, handoff: Memory, branch: str) -> None:
    """This handoff is now the thread's newest. A person's thread stays theirs when a script carries it on."""
    rank = max(thread.rank, _rank(session))
    _set(db, thread, memory_id=handoff.id, branch=branch, rank=rank, touched_at=session.active_at)


def found_loose(db: Database, thread: StoredThread, loose_end: str) -> None:
    _set(db, thread, loose_end=loose_end)


def next_number(db: Database, thread: StoredThread) -> int:
    _set(db, thread, last_step=thread.last_step + 1)
    return thread.last_step


def settle(db: Database, thread: StoredThread, if_nothing_left: State, reason: str = "") -> None:
    """After a change to its steps or its loose end: it is open if anything is left, and else as given."""
    if thread.closed_at or thread.joined_to:
        return
    sql = "SELECT count(*) FROM next_steps WHERE thread_id = ? AND state = ?"
    aside = db.number(sql, thread.id, State.ASIDE)
    if thread.loose_end or db.number(sql, thread.id, State.OPEN):
        _set(db, thread, state=State.OPEN, reason="", steps_aside=aside)
    elif if_nothing_left is State.DONE:
        _set(db, thread, state=State.DONE, reason=reason, steps_aside=aside)
    else:
        _set(db, thread, state=if_nothing_left, reason=reason, steps_aside=0)


def close(db: Database, thread: StoredThread, at: float) -> None:
    """On request. Its steps stay as they are, so that this can be undone."""
    _set(db, thread, state=State.DONE, reason="closed on request", closed_at=at, steps_aside=0)


def reopen(db: Database, thread: StoredThread) -> None:
    """The caller settles it."""
    if thread.closed_at:
        _set(db, thread, reopened_at=now())
    _set(db, thread, closed_at=0, joined_to=None)


def keep_in_view(db: Database, thread: StoredThread) -> None:
    """It had been set aside for its age, and is wanted back."""
    _set(db, thread, touched_at=now())


def join(db: Database, thread: StoredThread, target: StoredThread) -> None:
    _set(db, thread, state=State.MOVED, reason="", joined_to=target.id, closed_at=0, steps_aside=0)


def withdraw(db: Database, thread: StoredThread) -> None:
    _set(db, thread, state=State.WITHDRAWN, steps_aside=0)


def restore(db: Database, thread: StoredThread, **fields: object) -> None:
    """As an export has it."""
    _set(db, thread, **fields)
