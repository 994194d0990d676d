"""What the plugin hands over, as one small typed value. It knows only a session's id, and the database has the rest."""

from engram_hooks.errors import Excluded
from engram_hooks.events import Event, Hold, Start
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.json_lines import blocks
from engram_hooks.hosts.opencode import history, names, parts

_FOR_SUBAGENTS = {"session-start": "subagent-start", "pre-tool-use": "pre-tool-use"}


def parse(command: str, data: bytes) -> Event:
    raw = hook_format.payload(command, data, never_sent=("prompt", "compact_summary"))
    event = hook_format.event(names.HOST, command, data, raw)
    transcript, about = history.find(event.session_id)
    if about and about.parent_id:  # a subagent is a session of its own, and the plugin treats it like any other
        if command not in _FOR_SUBAGENTS:
            raise Excluded("the event is a subagent's")
        transcript = history.top_of(transcript, about)
        event = event._replace(
            command=_FOR_SUBAGENTS[command], subagent=event.session_id, session_id=history.session_id(transcript)
        )
        about = history.about(transcript)
    arguments = raw["argv"] if isinstance(raw.get("argv"), list) else []
    is_scripted = "run" in arguments or ("serve" in arguments and bool(about and about.is_scripted))
    typed = raw["prompt"] or parts.typed(blocks(raw, "parts"))
    return event._replace(
        transcript=transcript,
        prompt=typed,
        typed=typed,
        attended=not is_scripted,
        pid=raw["pid"] if type(raw.get("pid")) is int else 0,
        planning=event.agent_type == "plan",
        start=_start(event.command, raw["source"], transcript),
        tool=names.own_tool(raw["tool_name"]),
        hold=Hold.AT_THE_NEXT_PROMPT,
    )


def _start(command: str, source: str, transcript: str) -> Start:
    """Never `RESUMED`: a briefing is not saved with the conversation, so a resumed session needs a whole one."""
    if source == "compact":
        return Start.COMPACTED
    if command == "session-start" and transcript and history.has_conversation(transcript):
        return Start.UNKNOWN
    return Start.NEW
