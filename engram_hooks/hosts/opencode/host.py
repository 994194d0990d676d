"""OpenCode as a `Host`. Its plugin hands over only a session's id, and the database has the rest."""

import json
import os

from engram_hooks.errors import Excluded
from engram_hooks.files import Json
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.events import Event, Hold, Reply, Start
from engram_hooks.hosts.json_lines import blocks
from engram_hooks.hosts.opencode import history, parts

_FOR_SUBAGENTS = {"session-start": "subagent-start", "pre-tool-use": "pre-tool-use"}


def parse(command: str, data: bytes) -> Event:
    raw = hook_format.payload(command, data, never_sent=("prompt", "compact_summary"))
    event = hook_format.event(history.HOST, command, data, raw)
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
        tool=history.own_tool(raw["tool_name"]),
        hold=Hold.AT_THE_NEXT_PROMPT,
    )


def _start(command: str, source: str, transcript: str) -> Start:
    """Never `RESUMED`: a briefing is not saved with the conversation, so a resumed session needs a whole one."""
    if source == "compact":
        return Start.COMPACTED
    if command == "session-start" and transcript and history.has_conversation(transcript):
        return Start.UNKNOWN
    return Start.NEW


def render(command: str, reply: Reply) -> str:
    """For the plugin."""
    fields = {"context": reply.context, "notice": reply.notice, "arguments": reply.arguments, "deny": reply.deny}
    return json.dumps(fields) if any(fields.values()) else ""


def project_folder() -> str:
    return ""  # the server starts in it


def spawning_session() -> str:
    return ""


def profile() -> str:
    return ""


def stamp(call: Json) -> Json:
    return {}  # the plugin has already put it among the arguments


def dialog(request: Json) -> Json:
    return request


def may_answer_for_the_person(has_terminal: bool) -> bool:
    return bool(os.environ.get("OPENCODE")) and not has_terminal


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.opencode import configuration
    from engram_hooks.hosts.setup.reports import Folders

    return configuration.hides(tool, Folders(current=folder, repository=repository))
