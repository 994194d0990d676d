"""The Stop gate. Stop fires after every turn, so it has to require a summary without nagging."""

from enum import Enum

from engram_hooks.capture import bookmark
from engram_hooks.protocol import record
from engram_hooks.protocol.record import Record
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import GateStage, Session, Tools
from engram_hooks.values import Value

MORE_EDITS = 20
MORE_CALLS = 60
MORE_PROMPTS = 12
MORE_PROMPTS_WITHOUT_CHANGES = 24
MOST_UNANSWERED = 4
MOST_FILES_IN_A_CHORE = 3
# A commit makes a summary owed once this many prompts have passed since the last: the first time, the second, ...
PROMPTS_BEFORE_A_COMMIT_COUNTS = (0, 3, 7, 12)
_COMMITTED = "a commit followed the summary"


class Response(Enum):
    RELEASE = "release"
    ASK = "ask"
    INSIST = "insist"
    GIVE_UP = "give up"


class Verdict(Value):
    response: Response
    reason: str


class Circumstances(Value):
    mode: str  # the `stop` setting
    attended: bool
    holds_gently: bool  # else the first request is already a block, and there is no second
    continued: bool
    planning: bool
    agents_running: bool
    read_to_end: bool
    folder_gone: bool
    has_the_tool: bool = True  # slow to find out, so the caller does that only if the gate `would_ask`


def would_ask(db: Database, session: Session, given: Circumstances) -> bool:
    response, _ = _choose(session, given, _notes(db, session))
    return response is Response.ASK


def is_small(session: Session, found: Record, mode: str) -> bool:
    """One request, a few files, a commit after them, and nothing failing. The hook can summarise such a chore."""
    is_committed = bool(found.commits) and not any(change.uncommitted for change in found.files)
    is_whole = not (found.stopped or record.failing(found) or record.open_tasks(found))
    is_one_request = bookmark.load(session.bookmark).turns == 1 and not session.settled_at
    return (
        mode != "always" and is_one_request and len(found.files) <= MOST_FILES_IN_A_CHORE and is_committed and is_whole
    )


def decide(db: Database, session: Session, given: Circumstances) -> Verdict:
    """Decide, and count the request. The caller holds the write lock."""
    work, notes = session.work, _notes(db, session)
    response, reason = _choose(session, given, notes)
    if response is Response.ASK:
        sessions.held(db, session, GateStage.ASKED)
        if reason == _COMMITTED:
            sessions.held_for_a_commit(db, session)
    elif response is Response.INSIST:
        sessions.held(db, session, GateStage.INSISTED)
    elif response is Response.GIVE_UP:
        sessions.given_up_on(db, session)
    else:
        sessions.stopped(db, session, _reached(session, given))
    counts = f"prompts {work.prompts}, tool calls {work.calls}, edits {work.edits}, commits {work.commits}"
    return Verdict(response=response, reason=f"{reason} ({counts}, notes {notes})")


def _notes(db: Database, session: Session) -> int:
    return memories.notes_since(db, session.id, session.settled_at)


def _reached(session: Session, given: Circumstances) -> GateStage:
    """How far the gate has gone in this turn."""
    return session.request if given.continued else GateStage.NONE


def _choose(session: Session, given: Circumstances, notes: int) -> tuple[Response, str]:
    reached = _reached(session, given)
    if excuse := _excuse(session, given):
        return Response.RELEASE, excuse
    if reached is GateStage.SETTLED:
        return Response.RELEASE, "this turn is already settled"
    if reached is GateStage.ASKED and given.holds_gently:
        return Response.INSIST, "the request went unanswered"
    if reached is not GateStage.NONE:
        return Response.GIVE_UP, "the request went unanswered"
    if session.unanswered >= MOST_UNANSWERED and given.mode != "always":
        return Response.RELEASE, "this session keeps ignoring requests"
    reason = _owed(session, notes, given.mode)
    if not reason:
        return Response.RELEASE, "no summary is owed"
    return Response.ASK, reason


def _excuse(session: Session, given: Circumstances) -> str:
    excuses = {
        "stop is set to off": given.mode == "off",
        "plan mode refuses writes": given.planning,
        "a background agent is running": given.agents_running,
        "nobody is attending this run": not given.attended and given.mode != "always",
        "the last memory call did not go through": session.tools is not Tools.WORKING,
        "the model does not have the summary tool": not given.has_the_tool,
        "the working folder is gone": given.folder_gone,
        "the transcript is not read to its end yet": not given.read_to_end,
    }
    return _first_that_applies(excuses)


def _owed(session: Session, notes: int, mode: str) -> str:
    work = session.work
    changed = bool(work.edits or work.commits or notes)
    if mode == "always":
        reasons = {"something is new": changed or work.calls > 0 or work.prompts > 0 or not session.settled_at}
    elif not session.settled_at:
        reasons = {"real work has no summary": changed or sessions.is_substantial(work)}
    else:
        prompts = MORE_PROMPTS if changed else MORE_PROMPTS_WITHOUT_CHANGES
        gaps = PROMPTS_BEFORE_A_COMMIT_COUNTS
        gap = gaps[min(session.commit_requests, len(gaps) - 1)]
        reasons = {
            _COMMITTED: work.commits > 0 and work.prompts >= gap,
            "substantial new work": work.edits >= MORE_EDITS or work.calls >= MORE_CALLS or work.prompts >= prompts,
        }
    return _first_that_applies(reasons)


def _first_that_applies(reasons: dict[str, bool]) -> str:
    return next((reason for reason, applies in reasons.items() if applies), "")
