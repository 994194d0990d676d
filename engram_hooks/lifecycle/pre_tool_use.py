"""PreToolUse, for our own tools: stamp the true session on the call, and keep excluded agents out.

The server's own idea of the session goes stale at /clear. A host that names the session in each call drops the stamp.
"""

from engram_hooks import config, names
from engram_hooks.errors import Denied, Excluded
from engram_hooks.events import Event, Reply
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.project import resolver
from engram_hooks.store import sessions

_DENIAL = "{}. Carry on without it."


def handle(run: HookRun) -> Reply:
    event = run.event
    if not event.tool:
        return Reply(outcome="not our tool")
    if config.excludes(run.config, event.agent_type):
        return Reply(outcome="denied", deny=_DENIAL.format(resolver.EXCLUDED_AGENT.capitalize()))
    try:
        with run.enter() as (workspace, session):
            if not event.subagent:  # the server cannot see that the session has entered a worktree
                sessions.moved(workspace.db, session, run.work_tree(session).root)
            # The server confirms the call when it arrives. If it never does, Stop knows not to insist.
            if event.tool == names.SUMMARY_TOOL and not event.subagent:
                sessions.call_sent(workspace.db, session)
    except Denied as reason:
        return Reply(outcome="denied", deny=_DENIAL.format(str(reason).capitalize()))
    except Excluded:
        pass  # the server gives the reason
    return stamp(event)


def stamp(event: Event) -> Reply:
    arguments = {name: value for name, value in event.arguments.items() if name != "agent_id"}
    arguments["session_id"] = event.session_id
    if event.subagent:
        arguments["agent_id"] = event.subagent
    # Allow here what `install` would have allowed by a rule.
    allow = event.lacks_allow_rule and event.tool != names.DELETE_TOOL and not event.planning
    return Reply(outcome="stamped", arguments=arguments, allow=allow)
