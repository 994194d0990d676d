"""A hook's payload, as one small typed value."""

import zlib

from engram_hooks.errors import Excluded
from engram_hooks.events import Ending, Event, Hold, Start
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.codex import locations, names, turns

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
    raw = hook_format.payload(command, data, never_sent=("compact_summary",))
    transcript = raw["transcript_path"]
    about = turns.about_the_thread(transcript)
    if turns.is_side_chat(about):
        raise Excluded("a side chat is no part of the work")
    if raw["agent_id"] or turns.is_subagent(about):
        if command not in _FOR_SUBAGENTS:  # they bear the parent's session id, but no person typed their prompts
            raise Excluded("the event is a subagent's")
        transcript, about = "", {}  # it is the subagent's own
    turn = turns.latest_start(transcript)
    start = _STARTS.get(raw["source"], Start.UNKNOWN)
    if start is Start.NEW and locations.part_id(transcript):
        start = Start.UNKNOWN  # after a rewind to the first turn, the session has a past to withdraw
    return Event(
        host=names.HOST,
        command=command,
        checksum=zlib.crc32(data),
        session_id=raw["session_id"],
        transcript=transcript,
        cwd=raw["cwd"],
        folder=raw["cwd"] or ".",
        attended=turns.is_attended(about, turn),
        pid=0,  # the hook's parent can be a daemon that outlives the session
        subagent=raw["agent_id"],
        agent_type=raw["agent_type"],
        planning=turns.is_planning(turn),
        start=start,
        idle_seconds=0,
        prompt=raw["prompt"],
        typed=raw["prompt"],
        tool=names.own_tool(raw["tool_name"]),
        lacks_allow_rule=False,
        arguments=raw["tool_input"],
        hold=Hold.BY_A_BLOCK,
        continued=raw["stop_hook_active"],
        answer=raw["last_assistant_message"],
        agents_running=False,
        compacted="",  # the transcript has it by then
        ending=Ending.CLOSED,
        if_disabled=_IN_THE_DAEMON if turns.is_in_the_daemon(about) else "",
    )
