"""Stop: checkpoint silently, and hold the stop when a summary is owed."""

import os

from engram_hooks import gate
from engram_hooks.capture import backlog, checkpoint
from engram_hooks.capture.record import Progress
from engram_hooks.events import Reply
from engram_hooks.lifecycle.visit import Visit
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


def handle(visit: Visit) -> Reply:
    event = visit.event
    with visit.session() as (db, session):
        answer = "" if event.continued else event.answer
        read_to_end = checkpoint.checkpoint(db, session, 1.5, visit.work_tree(session), answer=answer)
        if session.behind:
            sessions.update(db, session, behind=not backlog.catch_up(db, session.project_id, 0.3, besides=session.id))
        circumstances = gate.Circumstances(
            mode=visit.config.stop,
            attended=event.attended,
            continued=event.continued,
            planning=event.planning,
            agents_running=event.agents_running,
            read_to_end=read_to_end,
            folder_gone=not os.path.isdir(session.root) or (os.path.isabs(event.cwd) and not os.path.isdir(event.cwd)),
        )
        with db.write():
            sessions.refresh(db, session)
            if visit.is_repeat(db, session, Progress(session.progress).cursors):
                return Reply(outcome="delivered twice")
            verdict = gate.decide(db, session, circumstances)
    if verdict.action == gate.ASK:
        return Reply(outcome=f"asked: {verdict.rule}", context=_ASK)
    if verdict.action == gate.INSIST:
        return Reply(outcome=f"blocked: {verdict.rule}", block=_INSIST)
    return Reply(outcome=f"released: {verdict.rule}", notice=_GAVE_UP if verdict.action == gate.SETTLE else "")
