"""SubagentStart: pass on the standing instructions. A subagent is shown neither the briefing nor the conversation."""

from engram_hooks import config
from engram_hooks.briefing import standing
from engram_hooks.capture import backlog
from engram_hooks.events import Reply
from engram_hooks.lifecycle.hook_run import HookRun


def handle(run: HookRun) -> Reply:
    if config.excludes(run.config, run.event.agent_type):
        return Reply(outcome="this agent type is in excluded_agents")
    with run.enter() as (workspace, session):
        backlog.read_if_grown(workspace.db, session, seconds=0.3)  # this very turn may have given an instruction
        text = standing.for_subagent(workspace.db, session.project_id)
        if not text:
            return Reply(outcome="no instructions")
        if run.is_repeat(workspace.db, session, state=None):
            return Reply(outcome="delivered twice")
    return Reply(outcome="passed on the instructions", context=text)
