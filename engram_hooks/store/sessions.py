"""Sessions. Each function that changes one is named for what happened to the session."""

import json
import os
from enum import IntEnum
from typing import NamedTuple

from engram_hooks.files import Json
from engram_hooks.hosts.events import Ending
from engram_hooks.store.closings import HOLDS
from engram_hooks.store.database import Database, now, stored_path
from engram_hooks.text.strings import digest, one_line, printable

_SHOWN = ("branch", "head", "ending", "agent")  # text that a briefing can quote, so it is redacted
_AS_JSON = ("recalled", "quoted", "heard_rules", "deliveries")
_PATHS = ("root", "transcript")
_LONGEST_SHOWN = 200
# A session that left off is dealt with if it was taken over or closed after its last request, or has a later summary.
_UNFINISHED = f"""
    WITH latest AS (SELECT id FROM sessions WHERE project_id = ?1 AND left_off ORDER BY left_off DESC LIMIT ?2),
    reopened AS (SELECT memories.session_id FROM closings CROSS JOIN memories ON id = memory_id WHERE state = 'open')
    SELECT record.id FROM (SELECT * FROM latest UNION SELECT * FROM reopened) CROSS JOIN sessions USING (id)
    CROSS JOIN memories AS record ON record.session_id = sessions.id AND kind = 'automatic' AND deleted_at IS NULL
    LEFT JOIN closings ON closings.uid = (
        SELECT uid FROM closings WHERE memory_id = record.id AND {HOLDS} ORDER BY closings.at DESC LIMIT 1
    )
    WHERE sessions.project_id = ?1 AND left_off
    AND max(taken_over_at, CASE WHEN state != 'open' THEN closings.at ELSE 0 END)
        <= (SELECT coalesce(max(at), 0) FROM turns WHERE memory_id = record.id)
    AND NOT EXISTS (
        SELECT 1 FROM memories JOIN step_lists ON memory_id = memories.id
        WHERE session_id = sessions.id AND kind = 'summary' AND deleted_at IS NULL AND steps NOTNULL
        AND step_lists.at >= left_off
    )
    ORDER BY max(active_at, coalesce(closings.at, 0)) DESC
"""

_CLOCK_SLACK = 120.0  # seconds by which two machines' clocks can differ
_MOST_MISDATED = 20  # with more sessions than this in the future, it is today's clock that is wrong
_MISDATED_STEP = 0.001


class Importance(IntEnum):
    """How much a session's handoff matters."""

    NOTHING = 0
    TALK = 1
    WORK = 2


class GateStage(IntEnum):
    """How far the Stop gate has gone in this turn."""

    NONE = 0
    ASKED = 1
    INSISTED = 2
    SETTLED = 3


class Tools(IntEnum):
    """Whether the session can reach the mem_* tools."""

    WORKING = 0
    UNCONFIRMED = 1  # a call set out and has not arrived
    FAILING = 2  # the transcript shows that the last call failed


class Position(NamedTuple):
    root: str  # the work tree
    branch: str = ""
    head: str = ""


class Session:
    """A row of `sessions`. The functions of this module change the row and the object together."""

    id: str
    project_id: int
    host: str
    profile: str  # as `profiles.py` describes
    root: str  # the work tree, branch and commit at its last activity
    branch: str
    head: str
    attended: bool
    importance: Importance
    ending: str  # an `Ending`, unless an import gave other words
    started_at: float
    active_at: float
    taken_over_at: float  # when it handed its plan to a later session; 0 if it has not
    # The rest belongs to this machine's hooks, and is not exported.
    agent: str
    transcript: str
    watched: bool  # its transcript may hold something unread
    bookmark: str  # JSON: a `Bookmark`
    process: str  # of its host, as `resolver.process_name` names it
    briefed_at: float
    changed_project: bool  # and has not been briefed on the new one
    behind: bool  # its catching up on other sessions ran out of time
    recalled: list[int]  # the ids shown at prompt time
    quoted: list[str]  # the ids of the sessions that its briefing quoted
    heard_rules: dict[str, int]  # as `rules.checksums` had them when it was last told
    deliveries: Json  # the last delivery of each hook
    left_off: float  # the time of the cut-off turn or the unstarted plan that its journal ends on; 0 if none
    settled_at: float  # the last complete summary, or the last time that the gate gave up
    gate_stage: GateStage
    unanswered: int  # requests since the last complete summary
    held_at: float  # when the gate last asked; 0 if it never has
    tools: Tools

    def __init__(self, row: Json) -> None:
        vars(self).update(row)


def _loaded(row: Json) -> Session:
    row |= {name: bool(row[name]) for name in ("attended", "watched", "behind", "changed_project")}
    row |= {name: json.loads(row[name]) for name in _AS_JSON}
    row |= {name: os.fsdecode(row[name]) for name in _PATHS}
    row["importance"] = Importance(row["importance"])
    row["gate_stage"] = GateStage(row["gate_stage"])
    row["tools"] = Tools(row["tools"])
    return Session(row)


def _stored(db: Database, fields: Json) -> Json:
    row = dict(fields)
    for name, value in fields.items():
        if name in _SHOWN and value:
            row[name] = one_line(db.clean(value), _LONGEST_SHOWN)
        elif name in _AS_JSON:
            row[name] = json.dumps(value)
        elif name in _PATHS:
            row[name] = stored_path(value)
    return row


def _select(db: Database, clause: str, *parameters: object) -> list[Session]:
    return [_loaded(row) for row in db.rows(f"SELECT * FROM sessions {clause}", *parameters)]


def _set(db: Database, session: Session, **fields: object) -> None:
    if changed := {name: value for name, value in fields.items() if getattr(session, name) != value}:
        row = _stored(db, changed)
        with db.write():
            db.update("sessions", session.id, row)
        vars(session).update(changed | {name: row[name] for name in _SHOWN if name in row})


def find(db: Database, id: str) -> Session | None:
    return next(iter(_select(db, "WHERE id = ?", id)), None)


def refresh(db: Database, session: Session) -> None:
    """Read the row again, as a writer must once it holds the lock."""
    vars(session).update(vars(find(db, session.id) or session))


def watched(db: Database, project_id: int, limit: int) -> list[Session]:
    return _select(db, "WHERE project_id = ? AND watched ORDER BY active_at DESC LIMIT ?", project_id, limit)


def latest(db: Database, project_id: int, importance: Importance, attended: bool, limit: int) -> list[Session]:
    clause = "WHERE project_id = ? AND importance = ? AND attended = ? ORDER BY active_at DESC LIMIT ?"
    return _select(db, clause, project_id, importance, attended, limit)


def latest_in(db: Database, project_id: int, root: str, limit: int) -> list[Session]:
    """Those that a person attended in this work tree, and in which something happened."""
    clause = "INDEXED BY sessions_by_root WHERE project_id = ? AND root = ? AND attended AND importance"
    return _select(db, f"{clause} ORDER BY active_at DESC LIMIT ?", project_id, stored_path(root), limit)


def unfinished_records(db: Database, project_id: int, among: int = -1) -> list[int]:
    """The ids of the records of those that left off, and that nobody has dealt with since. Newest first.

    With `among`, only of the latest so many that left off, and of any that were opened again.
    """
    return [id for (id,) in db.run(_UNFINISHED, project_id, among)]


def of_memory(db: Database, memory_id: int) -> Session | None:
    return next(iter(_select(db, "WHERE id = (SELECT session_id FROM memories WHERE id = ?)", memory_id)), None)


def nearest(db: Database, project_id: int, moment: float, besides: str) -> Session | None:
    clause = "WHERE project_id = ? AND id != ? ORDER BY abs(active_at - ?) LIMIT 1"
    return next(iter(_select(db, clause, project_id, besides, moment)), None)


def with_handoffs(db: Database, project_id: int | None, limit: int = -1) -> list[Session]:
    clause = "WHERE importance AND (?1 IS NULL OR project_id = ?1) ORDER BY active_at DESC LIMIT ?2"
    return _select(db, clause, project_id, limit)


def of_project(db: Database, project_id: int) -> list[Session]:
    return _select(db, "WHERE project_id = ? ORDER BY started_at, id", project_id)


def starting_with(db: Database, prefix: str) -> list[Session]:
    return _select(db, "WHERE id = ?", prefix) or _with_prefix(db, prefix, limit=2)


def _with_prefix(db: Database, prefix: str, limit: int = -1) -> list[Session]:
    return _select(db, "WHERE id >= ?1 AND id < ?1 || char(1114111) LIMIT ?2", printable(prefix), limit)


def last_activity(db: Database, before: float) -> float:
    """In any project. 0 if there was none."""
    return db.run("SELECT max(active_at) FROM sessions WHERE active_at < ?", before).fetchone()[0] or 0.0


def last_active_in(db: Database, project_id: int) -> float:
    """Of its sessions in which something happened. 0 if it has none."""
    sql = "SELECT max(active_at) FROM sessions WHERE project_id = ? AND importance = ? AND attended = ?"
    kinds = ((importance, attended) for importance in (Importance.TALK, Importance.WORK) for attended in (0, 1))
    return max(db.run(sql, project_id, *kind).fetchone()[0] or 0.0 for kind in kinds)


def is_first(db: Database, id: str) -> bool:
    return not db.number("SELECT 1 FROM sessions WHERE id != ? LIMIT 1", id)


def begin(
    db: Database,
    id: str,
    project_id: int,
    at: float,
    position: Position,
    *,
    host: str,
    attended: bool = True,
    agent: str = "",
    profile: str = "",
    ending: str = Ending.NONE,
) -> Session:
    """Create the session, unless another process just has."""
    fields = {"id": id, "project_id": project_id, "host": host, "started_at": at, "active_at": at}
    fields |= position._asdict() | {"attended": attended, "agent": agent, "profile": profile, "ending": ending}
    with db.write():
        if not find(db, id):
            db.insert("sessions", _stored(db, fields))
    return _select(db, "WHERE id = ?", id)[0]


def seen(db: Database, session: Session, transcript: str, attended: bool, process: str) -> None:
    """A hook ran in it. A person's session stays theirs when a script resumes it."""
    transcript, attended = transcript or session.transcript, session.attended or attended
    _set(db, session, watched=True, transcript=transcript, attended=attended, process=process)


def run_by(db: Database, session: Session, profile: str) -> None:
    """What it has already saved stays as it is."""
    if profile:
        _set(db, session, profile=profile)


def hosted_by(db: Database, session: Session, host: str) -> None:
    """What was read of its transcript as another host's yielded nothing, so that is read again."""
    if host != session.host:
        _set(db, session, host=host, bookmark="{}" if session.transcript else session.bookmark)


def found_at(db: Database, session: Session, transcript: str) -> None:
    _set(db, session, transcript=transcript)


def moved(db: Database, session: Session, root: str) -> None:
    _set(db, session, root=root)


def changed_project(db: Database, session: Session, project_id: int, to: Position, at: float, bookmark: str) -> None:
    """All that it has saved stays behind, under a session of its own. The caller holds the lock."""
    [row] = db.rows("SELECT * FROM sessions WHERE id = ?", session.id)
    left = f"{_moved_prefix(session.id)}{int(at * 1000)}"
    if not find(db, left):
        db.insert("sessions", row | {"id": left, "ending": Ending.MOVED, "transcript": "", "watched": False})
    for table in ("memories", "closings"):
        db.run(f"UPDATE OR REPLACE {table} SET session_id = ? WHERE session_id = ?", left, session.id)
    for table in ("memories", "revisions"):
        sql = f"UPDATE {table} SET authors = replace(authors, ?1, ?2) WHERE instr(authors, ?1)"
        db.run(sql, json.dumps(session.id), json.dumps(left))
    _set(db, session, project_id=project_id, **to._asdict(), started_at=at, active_at=at, importance=Importance.NOTHING)
    _set(db, session, bookmark=bookmark, left_off=0.0, settled_at=0.0, gate_stage=GateStage.NONE)
    _set(db, session, briefed_at=0.0, held_at=0.0, recalled=[], changed_project=True)


def left_behind(db: Database, id: str) -> list[Session]:
    """The sessions that hold what this one did before it changed project."""
    return _with_prefix(db, _moved_prefix(id))


def _moved_prefix(id: str) -> str:
    return f"moved-{digest(id):08x}-"


def active(db: Database, session: Session, at: float, importance: Importance, position: Position | None = None) -> None:
    """It did something that its handoff now shows. Importance only ever rises."""
    fields = position._asdict() if position else {}
    _set(db, session, active_at=at, importance=max(session.importance, importance), **fields)


def ended(db: Database, session: Session, ending: str) -> None:
    _set(db, session, ending=ending)


def reopened(db: Database, session: Session) -> None:
    _set(db, session, ending=Ending.NONE)


def fully_read(db: Database, session: Session) -> None:
    """It is over and its transcript holds nothing new, so catching up passes it by."""
    _set(db, session, watched=False)


def read(db: Database, session: Session, transcript: str, bookmark: str) -> None:
    """More of its transcript has been read."""
    _set(db, session, transcript=transcript, bookmark=bookmark)


def left_off(db: Database, session: Session, at: float) -> None:
    _set(db, session, left_off=at)


def rewound(db: Database, session: Session, settled_at: float) -> None:
    """`settled_at` is the time of the summary that is left, if any."""
    _set(db, session, settled_at=settled_at, held_at=0.0)


def briefed(db: Database, session: Session, at: float, behind: bool, quoted: list[str]) -> None:
    _set(
        db,
        session,
        briefed_at=at,
        behind=behind,
        quoted=quoted or session.quoted,
        ending=Ending.NONE,
        changed_project=False,
    )


def heard(db: Database, session: Session, rules: dict[str, int]) -> None:
    _set(db, session, heard_rules=rules)


def taken_over(db: Database, session: Session, at: float) -> None:
    _set(db, session, taken_over_at=max(at, session.taken_over_at))


def caught_up(db: Database, session: Session) -> None:
    _set(db, session, behind=False)


def reminded(db: Database, session: Session, ids: list[int]) -> None:
    _set(db, session, recalled=session.recalled + ids)


def delivered(db: Database, session: Session, command: str, delivery: list[float]) -> None:
    _set(db, session, deliveries=session.deliveries | {command: delivery})


def call_sent(db: Database, session: Session) -> None:
    _set(db, session, tools=Tools.UNCONFIRMED)


def server_reached(db: Database, session: Session) -> None:
    """A call arrived, or the session has a new server, so earlier failures say nothing."""
    _set(db, session, tools=Tools.WORKING)


def call_returned(db: Database, session: Session, failed: bool) -> None:
    """As the transcript tells it. A success there may be older than a call that is still unconfirmed."""
    if failed:
        _set(db, session, tools=Tools.FAILING)
    elif session.tools is Tools.FAILING:
        _set(db, session, tools=Tools.WORKING)


def stopped(db: Database, session: Session, reached: GateStage) -> None:
    """The gate let a stop through. `reached` is how far it had gone in this turn."""
    _set(db, session, gate_stage=reached)


def asked_for_a_summary(db: Database, session: Session, stage: GateStage) -> None:
    _set(db, session, gate_stage=stage, unanswered=session.unanswered + 1, held_at=now())


def given_up_on(db: Database, session: Session) -> None:
    """The automatic record stands in for a summary, and the next request takes substantial new work."""
    _set(db, session, gate_stage=GateStage.SETTLED, settled_at=now())


def declined(db: Database, session: Session, at: float) -> None:
    """The person interrupted a request for a summary."""
    _set(db, session, settled_at=max(at, session.settled_at))


def summarised(db: Database, session: Session) -> None:
    """A complete summary has arrived."""
    if session.gate_stage is GateStage.NONE:
        stage = GateStage.NONE
    else:
        stage = GateStage.SETTLED
    _set(db, session, gate_stage=stage, settled_at=now(), unanswered=0)


def pull_back_misdated(db: Database, project_id: int) -> None:
    """For sessions that are dated in the future, by a clock that has since been put right. They would lead for ever.

    Each goes just before the first memory that was saved after it, and they keep their order. Only the times by which
    sessions are ranked move. A memory keeps the date that it was given.
    """
    present = now()
    sql = (  # the lists let the index be used
        "SELECT id FROM sessions WHERE project_id = ? AND importance IN (0, 1, 2) AND attended IN (0, 1) "
        "AND active_at > ? ORDER BY active_at DESC LIMIT ?"
    )
    ids = [row[0] for row in db.run(sql, project_id, present + _CLOCK_SLACK, _MOST_MISDATED + 1)]
    if not 0 < len(ids) <= _MOST_MISDATED:
        return
    with db.write():
        for place, id in enumerate(ids, start=1):
            at = _next_save(db, id, present) - place * _MISDATED_STEP
            db.run("UPDATE sessions SET active_at = ?1, started_at = min(started_at, ?1) WHERE id = ?2", at, id)


def _next_save(db: Database, session_id: str, present: float) -> float:
    sql = (
        "SELECT created_at FROM memories WHERE id > (SELECT max(id) FROM memories WHERE session_id = ?) "
        "AND created_at <= ? ORDER BY id LIMIT 1"
    )
    row = db.run(sql, session_id, present).fetchone()
    return row[0] if row else present
