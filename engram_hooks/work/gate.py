"""The Stop gate. Stop fires after every turn, so it has to require a summary without nagging."""

from enum import Enum
from typing import NamedTuple

from engram_hooks.journal import record
from engram_hooks.store import closings, facts, sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.facts import ACTIONS, FactKind, detail
from engram_hooks.store.sessions import GateStage, Session, Tools

MORE_EDITS = 20
MORE_CALLS = facts.CALLS_KEPT  # 60. No more could be counted
_MOST_COMMITS_READ = 20
PROMPTS_BETWEEN_HOLDS = 3
MOST_UNANSWERED = 4


class Response(Enum):
    RELEASE = "release"
    ASK = "ask"
    INSIST = "insist"
    GIVE_UP = "give up"


class Decision(NamedTuple):
    response: Response
    reason: str


class StopContext(NamedTuple):
    mode: str  # the `stop` setting
    attended: bool
    holds_gently: bool  # else the first request is already a block, and there is no second
    continued: bool
    planning: bool
    agents_running: bool
    read_to_end: bool
    folder_gone: bool
    is_tainted: bool  # it has reached into a folder that is off
    has_the_tool: bool = True  # slow to find out, so the caller does that only if the gate `would_ask`


class Activity(NamedTuple):
    """What has happened since the gate was last settled. Each count stops where the gate stops caring."""

    prompts: int = 0
    calls: int = 0
    edits: int = 0
    commits: int = 0
    plans: int = 0
    prompts_since_the_hold: int = 0


def _activity_of(db: Database, session: Session) -> Activity:
    """Work that another session has since continued needs no summary of its own."""
    found = record.of_session(db, session.id)
    if found is None:
        return Activity()
    since = max([session.settled_at, *(each.at for each in closings.continuations_elsewhere(db, session.id, 0))])
    # A merge, or a subagent's commit, moves work along. It does not finish any.
    commits = facts.latest(db, found.id, [FactKind.COMMIT], _MOST_COMMITS_READ, since, own=True)
    return Activity(
        prompts=found.requests(since, record.SUBSTANTIAL_PROMPTS),
        calls=found.count(ACTIONS, since, MORE_CALLS),
        edits=found.count((FactKind.EDIT,), since, MORE_EDITS),
        commits=sum(not detail(commit, "merges") for commit in commits),
        plans=found.count((FactKind.PLAN,), since, 1),
        prompts_since_the_hold=found.requests(session.held_at, PROMPTS_BETWEEN_HOLDS),
    )


def would_ask(db: Database, session: Session, given: StopContext) -> bool:
    response, _ = _choose(db, session, given, _activity_of(db, session))
    return response is Response.ASK


def decide(db: Database, session: Session, given: StopContext) -> Decision:
    """Decide, and count the request. The caller holds the write lock."""
    work = _activity_of(db, session)
    response, reason = _choose(db, session, given, work)
    if response is Response.ASK:
        sessions.asked_for_a_summary(db, session, GateStage.ASKED)
    elif response is Response.INSIST:
        sessions.asked_for_a_summary(db, session, GateStage.INSISTED)
    elif response is Response.GIVE_UP:
        sessions.given_up_on(db, session)
    else:
        sessions.stopped(db, session, _reached(session, given))
    counts = f"prompts {work.prompts}, tool calls {work.calls}, edits {work.edits}, commits {work.commits}"
    return Decision(response=response, reason=f"{reason} ({counts})")


def _reached(session: Session, given: StopContext) -> GateStage:
    """How far the gate has gone in this turn."""
    return session.gate_stage if given.continued else GateStage.NONE


def _choose(db: Database, session: Session, given: StopContext, work: Activity) -> tuple[Response, str]:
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
    reason = _owed(db, session, given.mode, work)
    if not reason:
        return Response.RELEASE, "no summary is owed"
    return Response.ASK, reason


def _excuse(session: Session, given: StopContext) -> str:
    excuses = {
        "stop is set to off": given.mode == "off",
        "nothing more of this session is kept": given.is_tainted,
        "plan mode refuses writes": given.planning,
        "a background agent is running": given.agents_running,
        "nobody is attending this run": not given.attended and given.mode != "always",
        "the last memory call did not go through": session.tools is not Tools.WORKING,
        "the model does not have the summary tool": not given.has_the_tool,
        "the working folder is gone": given.folder_gone,
        "the transcript is not read to its end yet": not given.read_to_end,
    }
    return _first_that_applies(excuses)


def _owed(db: Database, session: Session, mode: str, work: Activity) -> str:
    changed = bool(work.edits or work.commits or work.plans)
    if mode == "always":
        reasons = {"something is new": changed or work.calls > 0 or work.prompts > 0 or not session.settled_at}
    elif not session.settled_at:
        is_substantial = work.calls >= record.SUBSTANTIAL_CALLS or work.prompts >= record.SUBSTANTIAL_PROMPTS
        reasons = {"real work has no summary": changed or is_substantial}
    elif session.held_at and work.prompts_since_the_hold < PROMPTS_BETWEEN_HOLDS:
        reasons = {}
    else:
        reasons = {
            "a commit followed the steps": work.commits > 0 and bool(step_lists.open_of_session(db, session.id)),
            "substantial new work": work.edits >= MORE_EDITS or work.calls >= MORE_CALLS,
        }
    return _first_that_applies(reasons)


def _first_that_applies(reasons: dict[str, bool]) -> str:
    return next((reason for reason, applies in reasons.items() if applies), "")
