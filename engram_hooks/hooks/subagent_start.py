"""SubagentStart: pass on the rules and the task's constraints. A subagent sees neither briefing nor conversation."""

from typing import NamedTuple

from engram_hooks import config
from engram_hooks.briefing import memory_lines, note_lines
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Reply
from engram_hooks.project.docs import Docs
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import memories, rules, sessions, step_lists
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.store.sessions import Importance, Session
from engram_hooks.text import summary_format
from engram_hooks.text.strings import escaped, framed, how_many_fit, one_line, units

_LONGEST_TITLE, _LONGEST_CONSTRAINT = 100, 400
_MOST_CONSTRAINTS = 8

_SECTION = "Instructions"
_MOST_TASKS = 3


def handle(run: HookRun) -> Reply:
    if config.excludes(run.config, run.event.agent_type):
        return Reply(outcome="this agent type is in excluded_agents")
    with run.enter() as (workspace, session):
        db = workspace.db
        lines, of_the_task = _rules(workspace, session), _of_the_task(db, session)
        lines += of_the_task[: how_many_fit(of_the_task, memory_lines.DELIVERED_WHOLE - units(framed(lines)))]
        if not lines:
            return Reply(outcome="no rules")
        if run.is_repeat(db, session, state=None):
            return Reply(outcome="delivered twice")
    return Reply(outcome="passed on the rules", context=framed(lines))


def _rules(workspace: Workspace, session: Session) -> list[str]:
    db, in_force = workspace.db, rules.in_force(workspace.db, session.project_id)
    if not in_force:
        return []

    docs = Docs(db, workspace.project, workspace.checkout.root if workspace.checkout else session.root)
    beside = {rule.id: note_lines.docs_beside(note_lines.docs_gained_since(db, docs, rule)) for rule in in_force}
    return memory_lines.rule_lines(in_force, beside).lines


def _of_the_task(db: Database, session: Session) -> list[str]:
    lines = []
    for found in _constraints_at_hand(db, session):
        lines.append(f'Only for work on "{one_line(found.summary.title, _LONGEST_TITLE)}":')
        lines += [f"- {one_line(item, _LONGEST_CONSTRAINT)}" for item in found.items[:_MOST_CONSTRAINTS]]
    return list(map(escaped, lines))


class _Constraints(NamedTuple):
    summary: Memory
    items: list[str]


def _constraints_of(db: Database, summary: Memory) -> list[str]:
    return summary_format.items(step_lists.all_sections(db, summary, [_SECTION]).get(_SECTION, ""))


def _constraints_at_hand(db: Database, session: Session) -> list[_Constraints]:
    """Of the session's own summaries. Until it has one, nobody has said which work it is on, so of the newest few."""
    ids = _of_session(db, session) or _newest_open(db, session) or _of_the_last_session(db, session)
    summaries = (memories.get(db, id) for id in ids)
    return [
        _Constraints(summary=summary, items=items) for summary in summaries if (items := _constraints_of(db, summary))
    ]


def _of_session(db: Database, session: Session) -> list[int]:
    found = step_lists.open_of_session(db, session.id)[-_MOST_TASKS:]
    if last := step_lists.last_of_session(db, session.id):
        found.append(last)
    return list(dict.fromkeys(each.memory_id for each in found))


def _newest_open(db: Database, session: Session) -> list[int]:
    found = step_lists.foremost_open(db, session.project_id, session.branch, since=0, most=_MOST_TASKS)
    return [each.memory_id for each in found if each.attended]


def _of_the_last_session(db: Database, session: Session) -> list[int]:
    """Only a summary that left no steps. One with steps is not open, so its work was closed."""
    latest = sessions.latest(db, session.project_id, Importance.WORK, attended=True, limit=2)
    last = next((other for other in latest if other.id != session.id), None)
    listed = step_lists.last_of_session(db, last.id) if last else None
    return [listed.memory_id] if listed and not listed.steps else []
