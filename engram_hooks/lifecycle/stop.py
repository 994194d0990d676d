"""Stop: checkpoint silently, and hold the stop when a summary is owed."""

import os

from engram_hooks import gate
from engram_hooks.capture import backlog, bookmark
from engram_hooks.capture.checkpoint import checkpoint
from engram_hooks.events import Reply
from engram_hooks.gate import Action
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.store import sessions

# The user reads these too.
_ASK = (
    "engram-hooks: please save a handoff with mem_session_summary (goal, accomplished, next_steps).\n"
    "Then end with one short line; your answer above stands."
)
_INSIST = (
    "engram-hooks: no complete summary yet. Call mem_session_summary with goal, accomplished and next_steps, then stop."
)
_GAVE_UP = "engram-hooks: no summary was saved, so the next session gets the automatic record instead."


def handle(run: HookRun) -> Reply:
    event = run.event
    with run.enter() as (workspace, session):
        db, answer = workspace.db, "" if event.continued else event.answer
        read_to_end = checkpoint(db, session, seconds=1.5, live=workspace.checkout, answer=answer)
        backlog.carry_on(db, session, seconds=0.3)
        circumstances = gate.Circumstances(
            mode=run.config.stop,
            attended=event.attended,
            continued=event.continued,
            planning=event.planning,
            agents_running=event.agents_running,
            read_to_end=read_to_end,
            folder_gone=not os.path.isdir(session.root) or (os.path.isabs(event.cwd) and not os.path.isdir(event.cwd)),
        )
        with db.write():
            sessions.refresh(db, session)
            if run.is_repeat(db, session, bookmark.load(session.bookmark).cursors):
                return Reply(outcome="delivered twice")
            verdict = gate.decide(db, session, circumstances)
    if verdict.action is Action.ASK:
        return Reply(outcome=f"asked: {verdict.rule}", context=_ASK)
    if verdict.action is Action.INSIST:
        return Reply(outcome=f"blocked: {verdict.rule}", block=_INSIST)
    return Reply(outcome=f"released: {verdict.rule}", notice=_GAVE_UP if verdict.action is Action.GIVE_UP else "")
