"""UserPromptSubmit: recall a few strong matches, and remind the model of its own open steps. Usually silent.

It also briefs a session that the person has moved to another project, or whose work another session has continued.
"""

from engram_hooks import config
from engram_hooks.events import Reply, Start
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol import sentences
from engram_hooks.protocol.text import escaped, joined_within, one_line
from engram_hooks.search import recall
from engram_hooks.store import closings, sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session
from engram_hooks.work import continuing

_LONGEST_QUOTED = 60
_LONGEST_STEP, _ROOM_FOR_STEPS = 100, 500
_REMINDER = (
    "engram-hooks: this session's open steps are {}. "
    "If this turn changes them, save a summary that continues their #id."
)
_RULE_IS_KEPT = (
    "engram-hooks keeps this prompt's {} as a rule of this project, and tells the user. "
    "Do not save it again. mem_context will give its #id."
)


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        reply = _reply(run, workspace, session)
        if steps := _own_open_steps(workspace.db, session):
            reminder = escaped(_REMINDER.format(joined_within(steps, _ROOM_FOR_STEPS, separator="; ")))
            reply.context = "\n".join(filter(None, [reply.context, reminder]))
        if session.attended and (found := sentences.rules(run.event.typed)):
            openings = " and ".join(f'"{one_line(workspace.db.clean(text), _LONGEST_QUOTED)}"' for text in found)
            reply.context = "\n".join(filter(None, [reply.context, escaped(_RULE_IS_KEPT.format(openings))]))
    return reply


def _own_open_steps(db: Database, session: Session) -> list[str]:
    """Of its newest list first."""
    found = []
    for listed in reversed(step_lists.open_of_session(db, session.id)):
        closed = closings.closed_steps(db, listed.memory_id)
        steps = ((number, text) for number, text in (listed.steps or {}).items() if text not in closed)
        found += [f"#{listed.memory_id}.{number} {one_line(text, _LONGEST_STEP)}" for number, text in steps]
    return found


def _reply(run: HookRun, workspace: Workspace, session: Session) -> Reply:
    sessions.reopened(workspace.db, session)
    if session.behind:
        from engram_hooks.journal import backlog

        backlog.carry_on(workspace.db, session, seconds=0.15)
    if session.changed_project:
        return _brief(run, workspace, session, Start.NEW)
    if lead := continuing.successor(workspace.db, session, since=session.briefed_at):
        return _brief(run, workspace, session, Start.RESUMED, lead.id)
    if not run.config.recall or config.excludes(run.config, run.event.agent_type):
        return Reply(outcome="recall is off")
    return _recall(run, workspace.db, session)


def _brief(run: HookRun, workspace: Workspace, session: Session, start: Start, lead: str = "") -> Reply:
    from engram_hooks.lifecycle import session_start

    return session_start.brief(run, workspace, session, start, lead)


def _recall(run: HookRun, db: Database, session: Session) -> Reply:
    subject = recall.subject_of(run.event.typed)
    if subject is None:
        return Reply(outcome="nothing to look for")
    cue = "a cue to recall" if subject.asked else "no cue"
    run.explain(f"{cue}; words: {' '.join(subject.words) or 'none'}")
    hits = recall.related(db, session.project_id, subject, session.id)
    if not hits:
        return Reply(outcome="no strong match")
    with db.write():
        sessions.refresh(db, session)
        text, ids = recall.render([hit for hit in hits if hit.id not in session.recalled])
        sessions.reminded(db, session, ids)
    return Reply(outcome=f"recalled {len(ids)}" if ids else "already recalled", context=text)
