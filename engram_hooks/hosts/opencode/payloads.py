"""What the plugin hands over, as one small typed value. It knows only a session's id, and the database has the rest."""

import zlib

from engram_hooks.errors import Excluded
from engram_hooks.events import Ending, Event, Hold, Start
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.json_lines import blocks
from engram_hooks.hosts.opencode import history, names, parts

_FOR_SUBAGENTS = {"session-start": "subagent-start", "pre-tool-use": "pre-tool-use"}


def parse(command: str, data: bytes) -> Event:
    raw = hook_format.payload(command, data, never_sent=("prompt", "compact_summary"))
    transcript, about = history.find(raw["session_id"])
    session_id, subagent = raw["session_id"], ""
    if about and about.parent_id:  # a subagent is a session of its own, and the plugin treats it like any other
        if command not in _FOR_SUBAGENTS:
            raise Excluded("the event is a subagent's")
        command, subagent = _FOR_SUBAGENTS[command], session_id
        transcript = history.top_of(transcript, about)
        session_id, about = history.session_id(transcript), history.about(transcript)
    arguments = raw["argv"] if isinstance(raw.get("argv"), list) else []
    is_scripted = "run" in arguments or ("serve" in arguments and bool(about and about.is_scripted))
    prompt = raw["prompt"] or parts.typed(blocks(raw, "parts"))
    return Event(
        host=names.HOST,
        command=command,
        checksum=zlib.crc32(data),
        session_id=session_id,
        transcript=transcript,
        cwd=raw["cwd"],
        folder=raw["cwd"] or ".",
        attended=not is_scripted,
        pid=raw["pid"] if type(raw.get("pid")) is int else 0,
        subagent=subagent,
        agent_type=raw["agent_type"],
        planning=raw["agent_type"] == "plan",
        start=_start(command, raw["source"], transcript),
        idle_seconds=0,
        prompt=prompt,
        typed=prompt,
        tool=names.own_tool(raw["tool_name"]),
        lacks_allow_rule=False,
        arguments=raw["tool_input"],
        hold=Hold.AT_THE_NEXT_PROMPT,
        continued=False,
        answer="",  # the database has it by then, and the summary of a compaction too
        agents_running=False,
        compacted="",
        ending=Ending.CLOSED,
    )


def _start(command: str, source: str, transcript: str) -> Start:
    """Never `RESUMED`: a briefing is not saved with the conversation, so a resumed session needs a whole one."""
    if source == "compact":
        return Start.COMPACTED
    if command == "session-start" and transcript and history.has_conversation(transcript):
        return Start.UNKNOWN
    return Start.NEW
