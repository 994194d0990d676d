"""UserPromptSubmit: recall a few strong matches, remind the model of its own open steps, and tell it of changed rules.

It is usually silent. It also briefs a session that the person has moved to another project, or whose work another
session has continued.
"""

from engram_hooks import config
from engram_hooks.briefing import memory_lines
from engram_hooks.hooks import hook_run
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Reply, Start
from engram_hooks.journal import bookmark, catch_up
from engram_hooks.project.resolver import Workspace
from engram_hooks.search import recall
from engram_hooks.store import closings, rules, sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session
from engram_hooks.text import conversation
from engram_hooks.text.strings import escaped, framed, joined_within, one_line
from engram_hooks.work import continuing

_LONGEST_STEP, _ROOM_FOR_STEPS = 100, 500
_REMINDER = (
    "engram-hooks: this session's open steps are {}. "
    "If this turn changes them, save a summary that continues their #id."
)
_MAY_BE_A_RULE = (
    "engram-hooks: if the user has just set a rule that outlasts this task and names no end, "
    "save it with mem_save, as type preference. Nothing else keeps it. One that names an end is no decision either."
)
_RULES_CHANGED = "The rules have changed since this conversation was last told of them."


def handle(run: HookRun) -> Reply:
    with run.enter() as (workspace, session):
        reply = _reply(run, workspace, session)
        can_save = not bookmark.is_tainted(session)
        notice, told = hook_run.taint_notice_if_untold(workspace.db, session) or reply.notice, [reply.context]
        if can_save and (steps := _own_open_steps(workspace.db, session)):
            told.append(escaped(_REMINDER.format(joined_within(steps, _ROOM_FOR_STEPS, separator="; "))))
        if can_save and session.attended and conversation.may_set_a_rule(run.event.typed):
            told.append(_MAY_BE_A_RULE)
        is_briefed = not config.excludes(run.config, run.event.agent_type)
        if is_briefed and rules.checksums(workspace.db, session.project_id) != session.heard_rules:
            told.insert(0, _changed_rules(workspace.db, session))
    return reply._replace(context="\n".join(filter(None, told)), notice=notice)


def _changed_rules(db: Database, session: Session) -> str:
    """As by a session in another terminal, or on the command line."""
    with db.write():
        sessions.refresh(db, session)
        new, withdrawn = rules.changes(db, session.project_id, session.heard_rules)
        sessions.heard(db, session, rules.checksums(db, session.project_id))
    lines = [*memory_lines.withdrawn_rules(withdrawn), *memory_lines.rule_lines(new).lines]
    return framed([_RULES_CHANGED, *lines]) if lines else ""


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
        catch_up.carry_on(workspace.db, session, seconds=0.15)
    if session.changed_project:
        return _brief(run, workspace, session, Start.NEW)
    if lead := continuing.successor(workspace.db, session, since=session.briefed_at):
        return _brief(run, workspace, session, Start.RESUMED, lead.id)
    if not run.config.recall or config.excludes(run.config, run.event.agent_type):
        return Reply(outcome="recall is off")
    return _recall(run, workspace.db, session)


def _brief(run: HookRun, workspace: Workspace, session: Session, start: Start, lead: str = "") -> Reply:
    from engram_hooks.hooks import session_start

    return session_start.brief(run, workspace, session, start, lead)


def _recall(run: HookRun, db: Database, session: Session) -> Reply:
    subject = recall.subject_of(run.event.typed)
    if subject is None:
        return Reply(outcome="nothing to look for")
    cue = "a cue to recall" if subject.asked else "no cue"
    run.explain(f"{cue}; words: {' '.join(subject.words) or 'none'}")
    hits = recall.related(db, session.project_id, subject, session)
    if not hits:
        return Reply(outcome="no strong match")
    with db.write():
        sessions.refresh(db, session)
        text, ids = recall.render([hit for hit in hits if hit.id not in session.recalled])
        sessions.reminded(db, session, ids)
    return Reply(outcome=f"recalled {len(ids)}" if ids else "already recalled", context=text)
