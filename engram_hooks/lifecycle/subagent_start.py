"""SubagentStart: pass on the rules and the task's constraints. A subagent sees neither briefing nor conversation."""

from engram_hooks import config
from engram_hooks.briefing import rule_lines
from engram_hooks.events import Reply
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol.text import escaped, framed, how_many_fit, one_line, units
from engram_hooks.store import rules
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
        lines, of_the_task = _rules(workspace, session), _of_the_task(db, session)
        lines += of_the_task[: how_many_fit(of_the_task, rule_lines.DELIVERED_WHOLE - units(framed(lines)))]
        if not lines:
            return Reply(outcome="no rules")
        if run.is_repeat(db, session, state=None):
            return Reply(outcome="delivered twice")
    return Reply(outcome="passed on the rules", context=framed(lines))


def _rules(workspace: Workspace, session: Session) -> list[str]:
    db, in_force = workspace.db, rules.in_force(workspace.db, session.project_id)
    if not in_force:
        return []
    from engram_hooks.briefing import doc_lines
    from engram_hooks.project.docs import Docs

    docs = Docs(db, workspace.project, workspace.checkout.root if workspace.checkout else session.root)
    beside = {rule.id: doc_lines.beside(doc_lines.gained_since(db, docs, rule)) for rule in in_force}
    return rule_lines.shown(in_force, beside).lines


def _of_the_task(db: Database, session: Session) -> list[str]:
    lines = []
    for found in constraints.at_hand(db, session):
        lines.append(f'Only for work on "{one_line(found.summary.title, _LONGEST_TITLE)}":')
        lines += [f"- {one_line(item, _LONGEST_CONSTRAINT)}" for item in found.items[:_MOST_CONSTRAINTS]]
    return list(map(escaped, lines))
