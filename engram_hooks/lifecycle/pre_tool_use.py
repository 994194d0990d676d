"""PreToolUse, for our own tools: stamp the true session on the call, and keep excluded agents out.

The server's own idea of the session goes stale at /clear. A host that names the session in each call drops the stamp.
"""

from engram_hooks import config, names
from engram_hooks.errors import Denied, Excluded, InvalidInput, MemoryOff
from engram_hooks.events import Event, Reply
from engram_hooks.lifecycle.hook_run import HookRun
from engram_hooks.project import resolver
from engram_hooks.project.resolver import Workspace
from engram_hooks.protocol.text import one_line, printable
from engram_hooks.store import sessions
from engram_hooks.values import Json

_LONGEST_TITLE = 120
_DENIAL = "{}. Carry on without it."


def handle(run: HookRun) -> Reply:
    event = run.event
    if not event.tool:
        return Reply(outcome="not our tool")
    if config.excludes(run.config, event.agent_type):
        return Reply(outcome="denied", deny=_DENIAL.format(resolver.EXCLUDED_AGENT.capitalize()))
    effect = shown = ""
    try:
        with run.enter() as (workspace, session):
            if not event.subagent:  # the server cannot see that the session has entered a worktree
                sessions.moved(workspace.db, session, run.work_tree(session).root)
            # The server confirms the call when it arrives. If it never does, Stop knows not to insist.
            if event.tool == names.SUMMARY_TOOL and not event.subagent:
                sessions.call_sent(workspace.db, session)
            if event.tool == names.DELETE_TOOL:
                effect = _what_would_go(workspace, event.arguments)
            if event.tool == names.PROMOTE_TOOL:
                shown = _what_would_be_written(workspace, event.arguments)
    except Denied as reason:
        return Reply(outcome="denied", deny=_DENIAL.format(str(reason).capitalize()))
    except Excluded:
        pass  # the server gives the reason
    reply = stamp(event, effect)
    reply.notice = shown or reply.notice
    return reply


def _what_would_go(workspace: Workspace, arguments: Json) -> str:
    """The host's own question shows only the call's arguments, so this becomes one."""
    from engram_hooks.briefing import memory_lines
    from engram_hooks.operations import lookup

    try:
        memory = lookup.get(workspace, _id_in(arguments), deleted=True)
    except (ValueError, OverflowError, InvalidInput, MemoryOff):
        return ""  # the server refuses the call
    named = f'{memory_lines.label(memory)} #{memory.id}, "{one_line(memory.title, _LONGEST_TITLE)}"'
    if arguments.get("hard_delete"):
        return f"Erases {named}, for good."
    return f"Deletes {named}. `engram-hook restore {memory.id}` would bring it back."


def _what_would_be_written(workspace: Workspace, arguments: Json) -> str:
    """The host's dialog shows only the first few lines."""
    from engram_hooks.operations import promotion

    to, wording = arguments.get("to"), str(arguments.get("text") or "")
    try:
        proposal = promotion.propose_in_project(workspace, _id_in(arguments), None if to is None else str(to), wording)
    except (ValueError, OverflowError, InvalidInput, MemoryOff):
        return ""  # the server refuses the call
    if len(proposal.text) > promotion.LONGEST_SHOWN:
        return ""
    return printable(f"engram-hooks: {promotion.question(proposal)}")


def _id_in(arguments: Json) -> int:
    return int(float(str(arguments.get("id")).lstrip("#")))


def stamp(event: Event, effect: str = "") -> Reply:
    arguments = {name: value for name, value in event.arguments.items() if name not in ("agent_id", "effect")}
    arguments["session_id"] = event.session_id
    if event.subagent:
        arguments["agent_id"] = event.subagent
    # Allow here what `install` would have allowed by a rule.
    allow = event.lacks_allow_rule and event.tool != names.DELETE_TOOL and not event.planning
    reply = Reply(outcome="stamped", arguments=arguments, allow=allow)
    if effect:
        arguments["effect"], reply.notice = effect, f"engram-hooks: {names.DELETE_TOOL}: {effect}"
    return reply
