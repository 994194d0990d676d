"""UserPromptSubmit: recall a few strong matches. Usually silent."""

import json
import os

from engram_hooks.capture import backlog
from engram_hooks.events import Reply
from engram_hooks.lifecycle.visit import Visit
from engram_hooks.search import recall
from engram_hooks.store import sessions
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session


def handle(visit: Visit) -> Reply:
    prompt = visit.event.prompt
    with visit.session() as (db, session):
        sessions.update(db, session, ending="")
        if session.behind or not os.path.exists(session.transcript):
            _checkpoint(visit, db, session, prompt)
        if not visit.config.recall or visit.event.agent_type in visit.config.excluded_agents:
            return Reply(outcome="recall is off")
        if (subject := recall.subject_words(prompt)) is None:
            return Reply(outcome="nothing to look for")
        visit.explain(f"{'a cue to recall' if subject[1] else 'no cue'}; words: {' '.join(subject[0][:24]) or 'none'}")
        hits = recall.related(db, session.project_id, *subject, session.id)
        if not hits:
            return Reply(outcome="no strong match")
        with db.write():
            sessions.refresh(db, session)
            shown = json.loads(session.recalled)
            text, ids = recall.render([hit for hit in hits if hit.id not in shown])
            sessions.update(db, session, recalled=json.dumps(shown + ids))
    return Reply(outcome=f"recalled {len(ids)}" if ids else "already recalled", context=text)


def _checkpoint(visit: Visit, db: Database, session: Session, prompt: str) -> None:
    from engram_hooks.capture import checkpoint

    if session.behind:
        sessions.update(db, session, behind=not backlog.catch_up(db, session.project_id, 0.15, besides=session.id))
    # The first prompt comes before the transcript does, and with --no-session-persistence none ever will.
    if prompt and not prompt.startswith("/") and not os.path.exists(session.transcript):
        with db.write():
            if not visit.is_repeat(db, session, None):
                checkpoint.checkpoint(db, session, 0.1, visit.work_tree(session), prompt=prompt)
