"""SubagentStart: pass on the rules and the task's constraints. A subagent sees neither briefing nor conversation."""

from engram_hooks import config
from engram_hooks.briefing import rule_lines
from engram_hooks.events import Reply
from engram_hooks.journal import backlog
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.protocol.text import escaped, framed, one_line
from engram_hooks.store.database import Database
from engram_hooks.store.sessions import Session
from engram_hooks.work import constraints

_LONGEST_TITLE, _LONGEST_CONSTRAINT = 100, 400
_MOST_CONSTRAINTS = 8


def handle(run: HookRun) -> Reply:
    if config.excludes(run.config, run.event.agent_type):
        return Reply(outcome="this agent type is in excluded_agents")
    with run.enter() as (workspace, session):
        db = workspace.db
        backlog.read_if_grown(db, session, seconds=0.3)  # this very turn may have set a rule
        lines = rule_lines.lines(rule_lines.of_project(db, session.project_id)) + _of_the_task(db, session)
        if not lines:
            return Reply(outcome="no rules")
        if run.is_repeat(db, session, state=None):
            return Reply(outcome="delivered twice")
    return Reply(outcome="passed on the rules", context=framed(lines))


def _of_the_task(db: Database, session: Session) -> list[str]:
    lines = []
    for found in constraints.at_hand(db, session):
        lines.append(f'Only for work on "{one_line(found.summary.title, _LONGEST_TITLE)}":')
        lines += [f"- {one_line(item, _LONGEST_CONSTRAINT)}" for item in found.items[:_MOST_CONSTRAINTS]]
    return list(map(escaped, lines))
