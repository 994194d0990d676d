"""Codex CLI as a `Host`: a hook's payload and reply, and what the server needs to know of it."""

import os

from engram_hooks.errors import Excluded
from engram_hooks.files import Json
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.codex import locations, turns
from engram_hooks.hosts.events import Event, Hold, Reply, Start
from engram_hooks.hosts.json_lines import string

_FOR_SUBAGENTS = ("subagent-start", "pre-tool-use")
_IN_THE_DAEMON = (
    "engram-hooks: memory is off in every session, since Codex's daemon was started with ENGRAM_HOOKS_DISABLE. "
    "`codex app-server daemon stop` ends that. For one session alone, add --no-daemon."
)
_STARTS = {
    "startup": Start.NEW,
    "clear": Start.CLEARED,
    "resume": Start.RESUMED,
    "compact": Start.COMPACTED,
    "fork": Start.NEW,  # `/cd` to another project is a fork too, and that conversation knows nothing of the project
}


def parse(command: str, data: bytes) -> Event:
    """The event has no pid, since the hook's parent can be a daemon that outlives the session."""
    raw = hook_format.payload(command, data, never_sent=("compact_summary",))
    event = hook_format.event(locations.HOST, command, data, raw)
    about = turns.about_the_thread(event.transcript)
    if turns.is_side_chat(about):
        raise Excluded("a side chat is no part of the work")
    if event.subagent or turns.is_subagent(about):
        if command not in _FOR_SUBAGENTS:  # they bear the parent's session id, but no person typed their prompts
            raise Excluded("the event is a subagent's")
        event, about = event._replace(transcript=""), {}  # it is the subagent's own
    turn, start = turns.latest_start(event.transcript), _STARTS.get(raw["source"], Start.UNKNOWN)
    if start is Start.NEW and locations.part_id(event.transcript):
        start = Start.UNKNOWN  # after a rewind to the first turn, the session has a past to withdraw
    return event._replace(
        attended=turns.is_attended(about, turn),
        planning=turns.is_planning(turn),
        start=start,
        tool=locations.own_tool(raw["tool_name"]),
        hold=Hold.BY_A_BLOCK,
        if_disabled=_IN_THE_DAEMON if turns.is_in_the_daemon(about) else "",
    )


def render(command: str, reply: Reply) -> str:
    """Codex shows its summariser nothing of PreCompact's, and a call needs no stamp from PreToolUse."""
    context = "" if command == "pre-compact" else reply.context
    taken = Reply(outcome=reply.outcome, context=context, notice=reply.notice, block=reply.block, deny=reply.deny)
    return hook_format.rendered(command, taken)


def project_folder() -> str:
    return ""  # the server starts in it


def spawning_session() -> str:
    return ""


def profile() -> str:
    return ""


def stamp(call: Json) -> Json:
    session, thread = string(call.get("_meta"), "sessionId"), string(call.get("_meta"), "threadId")
    if not (session or thread):
        return {}
    is_subagent = session and thread and thread != session
    return {"session_id": session or thread, "agent_id": thread if is_subagent else ""}


def dialog(request: Json) -> Json:
    """With full access, Codex itself accepts a dialog that has no field."""
    if request["requestedSchema"]["properties"]:
        return request
    field = {"type": "string", "title": "Submit to say yes, or cancel", "enum": ["Yes"]}
    return request | {"requestedSchema": {"type": "object", "properties": {"answer": field}, "required": ["answer"]}}


def may_answer_for_the_person(has_terminal: bool) -> bool:
    """Codex's model can give a command a terminal, and type into it."""
    return bool(os.environ.get("CODEX_THREAD_ID"))


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.codex import configuration

    return configuration.hides(tool, [repository, folder])
