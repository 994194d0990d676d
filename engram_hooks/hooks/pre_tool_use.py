"""PreToolUse, for our own tools: stamp the true session on the call, and keep excluded agents out.

The server's own idea of the session goes stale at /clear. A host that names the session in each call drops the stamp.
"""

from engram_hooks import config, hosts, installation, names
from engram_hooks.briefing import memory_lines
from engram_hooks.errors import Denied, Excluded, InvalidInput, MemoryOff
from engram_hooks.files import Json
from engram_hooks.hooks.hook_run import HookRun
from engram_hooks.hosts.events import Event, Reply
from engram_hooks.project import resolver
from engram_hooks.project.resolver import Workspace
from engram_hooks.store import sessions
from engram_hooks.text.strings import counted, digest, joined_within, one_line, printable

_LONGEST_TITLE = 120
_FITS_A_DIALOG = 270  # bytes. Claude Code's has four rows, which may have 80 columns
_DENIAL = "{}. Carry on without it."


def handle(run: HookRun) -> Reply:
    event = run.event
    if not event.tool:
        return Reply(outcome="not our tool")
    if config.excludes(run.config, event.agent_type):
        return Reply(outcome="denied", deny=_DENIAL.format(resolver.EXCLUDED_AGENT.capitalize()))
    effect = ""
    try:
        with run.enter(wherever=event.tool == names.DONE_TOOL) as (workspace, session):
            if not event.subagent:  # the server cannot see that the session has entered a worktree
                sessions.moved(workspace.db, session, run.work_tree(session).root)
            # The server confirms the call when it arrives. If it never does, Stop knows not to insist.
            if event.tool == names.SUMMARY_TOOL and not event.subagent:
                sessions.call_sent(workspace.db, session)
            if event.tool == names.DELETE_TOOL:
                effect = _what_would_go(workspace, event.arguments)
            if event.tool == names.PROMOTE_TOOL and session.host == hosts.DEFAULT:
                effect = _yet_to_be_shown(workspace, event)
    except Denied as reason:
        return Reply(outcome="denied", deny=_DENIAL.format(str(reason).capitalize()))
    except Excluded:
        pass  # the server gives the reason
    return stamp(event, effect)


def _what_would_go(workspace: Workspace, arguments: Json) -> str:
    """The host's own question shows only the call's arguments, so this becomes one."""
    from engram_hooks.library import erasing, lookup

    try:
        memory = lookup.get(workspace, _id_in(arguments), deleted=True)
    except (ValueError, OverflowError, InvalidInput, MemoryOff):
        return ""  # the server refuses the call
    named = f'{memory_lines.label(memory)} #{memory.id}, "{one_line(memory.title, _LONGEST_TITLE)}"'
    if arguments.get("hard_delete"):
        erasure = erasing.about_memory(workspace.db, memory)
        effect = f"Erases {named}, for good."
        if erasure.old_stores:
            effect += (
                f" Deletes {counted(len(erasure.old_stores), 'file')} that `repair` set aside, with all they hold."
            )
        if erasure.copies:
            effect += f" Its words also go from {joined_within([f'#{id}' for id in erasure.copies], _LONGEST_TITLE)}."
        return effect
    return f"Deletes {named}. `engram-hook restore {memory.id}` would bring it back."


def _yet_to_be_shown(workspace: Workspace, event: Event) -> str:
    """What a promotion would write, once, if the host's dialog would cut it.

    The host prints a notice only when the call is over, so the server leaves the dialog to a second call.
    """
    from engram_hooks.library import promotion

    installation.allow_libraries()
    to, wording = event.arguments.get("to"), str(event.arguments.get("text") or "")
    try:
        proposal = promotion.propose_in_project(workspace, _id_in(event.arguments), to and str(to), wording)
    except (ValueError, OverflowError, InvalidInput, MemoryOff):
        return ""  # the server refuses the call
    question, db = promotion.question(proposal), workspace.db
    if len(question.encode()) <= _FITS_A_DIALOG or len(proposal.text) > promotion.LONGEST_SHOWN:
        return ""
    with db.write():
        if db.flag("promotion shown") == (shown := digest(event.session_id + question)):
            return ""
        db.set_flag("promotion shown", shown)
    lines = [f"This would be appended to {proposal.name}:", *proposal.text.splitlines()]
    return "\n".join(map(printable, [*lines, *proposal.warnings, *proposal.docs]))


def _id_in(arguments: Json) -> int:
    return int(float(str(arguments.get("id")).lstrip("#")))


def stamp(event: Event, effect: str = "") -> Reply:
    arguments = {name: value for name, value in event.arguments.items() if name not in ("agent_id", "effect")}
    arguments["session_id"] = event.session_id
    if event.subagent:
        arguments["agent_id"] = event.subagent
    # Allow here what `install` would have allowed by a rule.
    allow = event.lacks_allow_rule and event.tool != names.DELETE_TOOL and not event.planning
    notice = ""
    if effect:
        arguments["effect"], notice = effect, f"engram-hooks: {event.tool}: {effect}"
    return Reply(outcome="stamped", arguments=arguments, allow=allow, notice=notice)
