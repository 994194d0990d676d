"""A hook's payload, as one small typed value."""

import zlib

from engram_hooks.events import Ending, Event, Start
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.codex import names, turns

_STARTS = {
    "startup": Start.NEW,
    "clear": Start.CLEARED,
    "resume": Start.RESUMED,
    "compact": Start.COMPACTED,
    "fork": Start.NEW,  # `/cd` to another project is a fork too, and that conversation knows nothing of the project
}


def parse(command: str, data: bytes) -> Event:
    raw = hook_format.payload(command, data, never_sent=("compact_summary",))
    transcript, prompt = raw["transcript_path"], raw["prompt"]
    if raw["agent_id"]:  # a subagent's events have its own transcript, and a prompt that no person typed
        transcript = prompt = ""
    turn = turns.latest_start(transcript)
    return Event(
        host=names.HOST,
        command=command,
        checksum=zlib.crc32(data),
        session_id=raw["session_id"],
        transcript=transcript,
        cwd=raw["cwd"],
        folder=raw["cwd"] or ".",
        attended=turns.is_attended(transcript, turn),
        pid=0,  # the hook's parent can be a daemon that outlives the session
        subagent=raw["agent_id"],
        agent_type=raw["agent_type"],
        planning=turns.is_planning(turn),
        start=_STARTS.get(raw["source"], Start.UNKNOWN),
        idle_seconds=0,
        prompt=prompt,
        typed=prompt,
        tool=names.own_tool(raw["tool_name"]),
        lacks_allow_rule=False,
        arguments=raw["tool_input"],
        holds_gently=False,
        continued=raw["stop_hook_active"],
        answer=raw["last_assistant_message"],
        agents_running=False,
        compacted="",  # the transcript has it by then
        ending=Ending.CLOSED,
    )
