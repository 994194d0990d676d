"""The Stop gate. Stop fires after every turn, so it has to require a summary without nagging."""

from engram_hooks.capture.record import FIRST_CALLS, FIRST_PROMPTS, Progress, Work
from engram_hooks.store import memories, sessions
from engram_hooks.store.database import Database, now
from engram_hooks.store.sessions import Session
from engram_hooks.values import Value

# How far this turn has gone, as stored in `Session.request`.
PASS, ASK, INSIST, SETTLE = 0, 1, 2, 3

MORE_EDITS, MORE_CALLS, MORE_PROMPTS = 20, 60, 12
MOST_UNANSWERED = 4


class Verdict(Value):
    action: int
    rule: str


class Circumstances(Value):
    mode: str
    attended: bool
    continued: bool
    planning: bool
    agents_running: bool
    read_to_end: bool
    folder_gone: bool


def decide(db: Database, session: Session, given: Circumstances) -> Verdict:
    """Decide, and count the request. The caller holds the write lock."""
    progress = Progress(session.progress)
    if progress.declined:
        progress.declined = False
        sessions.update(db, session, settled_at=now(), progress=progress.dump())
    notes = memories.notes_since(db, session.id, session.settled_at)
    reached = session.request if given.continued else PASS
    if excuse := _excuse(session, progress, given):
        action, rule = PASS, excuse
    elif reached == SETTLE:
        action, rule = PASS, "this turn is already settled"
    elif reached:
        action, rule = reached + 1, "the request went unanswered"
    elif session.unanswered >= MOST_UNANSWERED and given.mode != "always":
        action, rule = PASS, "this session keeps ignoring requests"
    else:
        reason = _owed(session, progress, notes, given.mode)
        action, rule = ASK if reason else PASS, reason or "no summary is owed"
    fields: dict[str, object] = {"request": action or reached}
    if action == SETTLE:
        # The automatic record stands in, and the next request takes substantial new work.
        fields |= {"settled_at": now(), "progress": _without_work(session)}
    elif action:
        fields["unanswered"] = session.unanswered + 1
    sessions.update(db, session, **fields)
    work = progress.work
    counted = (
        f"prompts {work.prompts}, tool calls {work.calls}, edits {work.edits}, commits {work.commits}, notes {notes}"
    )
    return Verdict(action=action, rule=f"{rule} ({counted})")


def _without_work(session: Session) -> str:
    progress = Progress(session.progress)
    progress.work = Work()
    return progress.dump()


def _excuse(session: Session, progress: Progress, given: Circumstances) -> str:
    excuses = {
        "stop is set to off": given.mode == "off",
        "plan mode refuses writes": given.planning,
        "a background agent is running": given.agents_running,
        "nobody is attending this run": not given.attended and given.mode != "always",
        "the last memory call did not go through": session.tool_down or progress.tool_failed,
        "the working folder is gone": given.folder_gone,
        "the transcript is not read to its end yet": not given.read_to_end,
    }
    return next((excuse for excuse, applies in excuses.items() if applies), "")


def _owed(session: Session, progress: Progress, notes: int, mode: str) -> str:
    work = progress.work
    changed = work.edits or work.commits or notes
    if mode == "always":
        return "something is new" if changed or work.calls or work.prompts or not session.settled_at else ""
    if not session.settled_at:
        real = changed or work.calls >= FIRST_CALLS or work.prompts >= FIRST_PROMPTS
        return "real work has no summary" if real else ""
    if progress.signed_off and (changed or work.calls):
        return "the person signed off after new work"
    if work.edits >= MORE_EDITS or work.calls >= MORE_CALLS or work.prompts >= MORE_PROMPTS * (1 if changed else 2):
        return "substantial new work"
    return ""


def settle(db: Database, session: Session) -> None:
    """A complete summary has arrived."""
    request = SETTLE if session.request else PASS
    sessions.update(db, session, settled_at=now(), unanswered=0, request=request, progress=_without_work(session))
