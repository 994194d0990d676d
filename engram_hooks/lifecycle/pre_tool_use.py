"""PreToolUse, for our own tools: stamp the true session on the call. The server's own idea goes stale at /clear."""

from engram_hooks import names
from engram_hooks.events import Event, Reply
from engram_hooks.lifecycle.visit import Excluded, ExcludedAgent, Visit
from engram_hooks.store import sessions

_DENIAL = "Memory is off for this agent type. Carry on without it."


def handle(visit: Visit) -> Reply:
    event, excluded = visit.event, visit.config.excluded_agents
    if not event.tool:
        return Reply(outcome="not our tool")
    if event.agent_type in excluded:
        return Reply(outcome="denied", deny=_DENIAL)
    try:
        with visit.session() as (db, session):
            if not event.subagent:  # the server cannot see that the session has entered a worktree
                sessions.update(db, session, root=visit.work_tree(session).root)
            # The server clears this when the call arrives. If it never does, Stop knows not to insist.
            if event.tool == names.SUMMARY_TOOL and not event.subagent:
                sessions.update(db, session, tool_down=1)
    except ExcludedAgent:
        return Reply(outcome="denied", deny=_DENIAL)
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
