"""Sessions, and the turns that each has claimed from a transcript."""

from collections.abc import Iterable

from engram_hooks.store.database import Database
from engram_hooks.values import Value

NOTHING, TALK, WORK = 0, 1, 2


class Session(Value):
    id: str
    project_id: int
    root: str  # the work tree, branch and commit at its last activity
    branch: str
    head: str
    attended: int
    weight: int  # NOTHING, TALK or WORK: how much its handoff matters
    ending: str  # empty while it is open, and after a crash
    started_at: float
    active_at: float
    # The rest belongs to this machine's hooks, and is not exported.
    transcript: str
    watched: int  # its transcript may hold something unread
    progress: str  # JSON: continuity.record.Progress
    agent: str
    briefed_at: float
    behind: int  # its catching up on other sessions ran out of time
    recalled: str  # JSON: ids shown at prompt time
    deliveries: str  # JSON: the last delivery of each event
    settled_at: float  # the last complete summary, or the last time that the gate gave up
    request: int  # how far the gate has gone in this turn
    unanswered: int  # requests since the last complete summary
    tool_down: int  # a call set out and has not arrived


def _select(db: Database, clause: str, *parameters: object) -> list[Session]:
    return [Session(**row) for row in db.rows(f"SELECT * FROM sessions {clause}", *parameters)]


def find(db: Database, id: str) -> Session | None:
    return next(iter(_select(db, "WHERE id = ?", id)), None)


def refresh(db: Database, session: Session) -> None:
    vars(session).update(vars(find(db, session.id) or session))


def create(db: Database, id: str, project_id: int, at: float, **fields: object) -> Session:
    with db.write():
        if not find(db, id):
            db.insert(
                "sessions", {"id": id, "project_id": project_id, "started_at": at, "active_at": at} | _clean(db, fields)
            )
    return _select(db, "WHERE id = ?", id)[0]


def update(db: Database, session: Session, **fields: object) -> None:
    if changed := _clean(db, {name: value for name, value in fields.items() if getattr(session, name) != value}):
        with db.write():
            db.update("sessions", session.id, changed)
        vars(session).update(changed)


def _clean(db: Database, fields: dict[str, object]) -> dict[str, object]:
    shown = ("branch", "head", "ending", "agent")
    return fields | {name: " ".join(db.clean(str(fields[name])).split())[:200] for name in shown if fields.get(name)}


def watched(db: Database, project_id: int, limit: int) -> list[Session]:
    return _select(db, "WHERE project_id = ? AND watched ORDER BY active_at DESC LIMIT ?", project_id, limit)


def latest(db: Database, project_id: int, weight: int, attended: int, limit: int, branch: str = "") -> list[Session]:
    where = "project_id = ? AND weight = ? AND attended = ?" + (" AND branch = ?" if branch else "")
    values = [project_id, weight, attended, *filter(None, [branch])]
    return _select(db, f"WHERE {where} ORDER BY active_at DESC LIMIT ?", *values, limit)


def nearest(db: Database, project_id: int, moment: float, besides: str) -> Session | None:
    clause = "WHERE project_id = ? AND id != ? ORDER BY abs(active_at - ?) LIMIT 1"
    return next(iter(_select(db, clause, project_id, besides, moment)), None)


def with_handoffs(db: Database, project_id: int | None, limit: int = -1) -> list[Session]:
    clause = "WHERE weight AND (?1 IS NULL OR project_id = ?1) ORDER BY active_at DESC LIMIT ?2"
    return _select(db, clause, project_id, limit)


def starting_with(db: Database, prefix: str) -> list[Session]:
    return _select(db, "WHERE id = ?", prefix) or _select(db, "WHERE substr(id, 1, ?) = ? LIMIT 2", len(prefix), prefix)


def is_first(db: Database, id: str) -> bool:
    return not db.number("SELECT 1 FROM sessions WHERE id != ? LIMIT 1", id)


def drop_record(db: Database, id: str) -> None:
    """Clear the words that the reader holds for the automatic record. Its offsets stay, so they are not read again."""
    db.run("UPDATE sessions SET progress = json_remove(progress, '$.record') WHERE id = ?", id)


def turn_owner(db: Database, uuid: str) -> str | None:
    row = db.run("SELECT session_id FROM turns WHERE uuid = ?", uuid).fetchone()
    return row[0] if row else None


def claim_turns(db: Database, id: str, uuids: Iterable[str]) -> None:
    db.connection.executemany("INSERT OR IGNORE INTO turns VALUES (?, ?)", ((uuid, id) for uuid in uuids))


def of_project(db: Database, project_id: int) -> list[Session]:
    return _select(db, "WHERE project_id = ? ORDER BY started_at, id", project_id)
