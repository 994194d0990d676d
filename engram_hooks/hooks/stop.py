"""Stop: checkpoint silently, and hold the stop when a summary is owed."""

import os

from engram_hooks import hosts
from engram_hooks.hooks import hook_run
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Event, Hold, Reply
from engram_hooks.journal import bookmark, catch_up, record
from engram_hooks.journal.bookmark import Bookmark
from engram_hooks.journal.checkpoint import checkpoint
from engram_hooks.names import HOLD_OPENING, SUMMARY_TOOL
from engram_hooks.project import git, paths
from engram_hooks.project.exclusion import Exclusion
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import rules, sessions
from engram_hooks.store.sessions import GateStage, Session
from engram_hooks.text import conversation
from engram_hooks.text.strings import both_ends
from engram_hooks.work import gate
from engram_hooks.work.gate import Response

# The user reads these too.
_ASK = HOLD_OPENING + "please save a handoff with mem_session_summary (continues, goal, accomplished, next_steps)."
_AND_END_THE_TURN = "Make only that call, with end_turn true, and write nothing: your answer above stands."
_THEN_END = "Then end with one short line; your answer above stands."
_THEN_ASK_AGAIN = "Then end by repeating your question, which the user has yet to answer."
_WITH_THIS_TURN = "The earlier work has none yet. Do what the user asks first, and save it before your final answer."
_INSIST = (
    HOLD_OPENING
    + "no complete summary yet. Call mem_session_summary with goal, accomplished and next_steps, then stop."
)
_GAVE_UP = "engram-hooks: no summary was saved, so the next session gets the journal instead."
_LONGEST_QUESTION = 300


def handle(run: HookRun) -> Reply:
    with run.enter(wherever=True) as (workspace, session):
        reply = _reply(run, workspace, session)
        notice = hook_run.taint_notice_if_untold(workspace.db, session) or reply.notice
        if session.attended and rules.news_of_session(workspace.db, session.id):
            from engram_hooks.hooks import rule_notices  # most turns change no rule

            lines = rule_notices.at_the_end_of_a_turn(workspace.db, session)
            notice = "\n".join(filter(None, [*lines, notice]))
    return reply._replace(notice=notice)


def _reply(run: HookRun, workspace: Workspace, session: Session) -> Reply:
    event = run.event
    db = workspace.db
    # After a hold of ours, only the transcript can tell whom the model was answering.
    follows_our_hold = event.continued and session.gate_stage is not GateStage.NONE
    answer = "" if follows_our_hold else event.answer
    read_to_end = checkpoint(db, session, seconds=1.5, live=workspace.checkout, answer=answer)
    catch_up.carry_on(db, session, seconds=0.3)
    context = gate.StopContext(
        mode=run.config.stop,
        attended=event.attended,
        holds_gently=event.hold is Hold.GENTLY,
        continued=event.continued,
        planning=event.planning,
        agents_running=event.agents_running,
        read_to_end=read_to_end,
        is_tainted=bookmark.is_tainted(session) or Exclusion(db).off_now(None, event.cwd) is not None,
        folder_gone=not os.path.isdir(session.root) or (os.path.isabs(event.cwd) and not os.path.isdir(event.cwd)),
    )
    if gate.would_ask(db, session, context):
        context = context._replace(has_the_tool=_has_the_tool(event))
    with db.write():
        sessions.refresh(db, session)
        if run.is_repeat(db, session, Bookmark(session.bookmark).cursors):
            return Reply(outcome="delivered twice")
        decision = gate.decide(db, session, context)
    if decision.response is Response.ASK:
        outcome, request = f"asked: {decision.reason}", _request(event)
        if event.hold is Hold.BY_A_BLOCK:
            return Reply(outcome=outcome, block=request)
        return Reply(outcome=outcome, context=request)
    if decision.response is Response.INSIST:
        return Reply(outcome=f"blocked: {decision.reason}", block=_INSIST)
    notices = [_GAVE_UP] if decision.response is Response.GIVE_UP else []
    if follows_our_hold and (found := record.of_session(db, session.id)):
        notices += _buried_question(found.last_turn.answer, event.answer)
    outcome = f"released: {decision.reason}"
    if Bookmark(session.bookmark).unsettled:
        outcome += "; git did not say what the shell commands changed, and a later hook will ask again"
    return Reply(outcome=outcome, notice="\n".join(notices))


def _has_the_tool(event: Event) -> bool:
    if hosts.transcripts(event.host).lacks_tool(SUMMARY_TOOL, event.transcript):
        return False
    folder = paths.real(event.folder)
    return not hosts.get(event.host).settings_hide(SUMMARY_TOOL, folder, git.main_root(git.discover(folder)))


def _request(event: Event) -> str:
    if event.hold is Hold.AT_THE_NEXT_PROMPT:
        then = _WITH_THIS_TURN
    elif (ending := hosts.turn_ending_of(event.host)) and ending.is_honoured_in(event.transcript):
        then = _AND_END_THE_TURN
    elif conversation.closing_question(event.answer):
        then = _THEN_ASK_AGAIN
    else:
        then = _THEN_END
    return f"{_ASK}\n{then}"


def _buried_question(answer: str, last_words: str) -> list[str]:
    """The question that the model had put to the person before our hold, unless the model has just repeated it."""
    question = conversation.closing_question(answer)
    if not question or conversation.closing_question(last_words):
        return []
    return [f"Still waiting for your answer: {both_ends(question, _LONGEST_QUESTION)}"]
