"""Claude Code as a `Host`: its payloads, its replies, and the way to its transcripts and its set-up."""

import os
import shlex
from typing import TYPE_CHECKING

from engram_hooks import files
from engram_hooks.errors import Excluded
from engram_hooks.files import Json
from engram_hooks.hosts import hook_format, json_lines
from engram_hooks.hosts.claude import environment, offered_tools, prompts, transcripts
from engram_hooks.hosts.claude.environment import locate as locate
from engram_hooks.hosts.claude.environment import profile as profile
from engram_hooks.hosts.claude.environment import project_folder as project_folder
from engram_hooks.hosts.claude.environment import spawning_session as spawning_session
from engram_hooks.hosts.claude.environment import subagent_transcripts as subagent_transcripts
from engram_hooks.hosts.claude.environment import without_worktree as without_worktree
from engram_hooks.hosts.claude.prompts import summary_part, typed_text, without_pastes
from engram_hooks.hosts.events import Ending, Event, Reply, Start
from engram_hooks.hosts.json_lines import latest_with, records, string

_ENDINGS = {
    "clear": Ending.CLEARED,
    "prompt_input_exit": Ending.EXITED,
    "logout": Ending.LOGGED_OUT,
    "resume": Ending.SWITCHED,
}
_STARTS = {
    "startup": Start.NEW,
    "clear": Start.CLEARED,
    "resume": Start.RESUMED,
    "fork": Start.FORKED,
    "compact": Start.COMPACTED,
}
_LONGEST_IDLE = 1e9

if TYPE_CHECKING:
    from engram_hooks.hosts.interface import Reader, Setup


def parse(command: str, data: bytes) -> Event:
    is_run_by_the_client = bool(environment.project_folder())  # a person who sends nothing gets the usual error
    if command == "session-end" and not data and is_run_by_the_client:
        raise Excluded("the client exited before it sent the payload, as 2.1.163 does")
    raw = hook_format.payload(command, data)
    event = hook_format.event(environment.HOST, command, data, raw)
    prompt, typed = without_pastes(typed_text(raw["prompt"]))
    idle = raw.get("seconds_since_last_response")
    return event._replace(
        folder=environment.project_folder() or event.folder,
        prompt=prompt,
        typed=typed,
        attended=environment.attended(),
        pid=environment.client_pid(),
        planning=raw["permission_mode"] == "plan",
        start=_STARTS.get(raw["source"], Start.UNKNOWN),
        idle_seconds=idle if isinstance(idle, int | float) and 0 < idle < _LONGEST_IDLE else 0.0,
        tool=environment.own_tool(raw["tool_name"]),
        lacks_allow_rule=raw["tool_name"].startswith(environment.PLUGIN_TOOL_PREFIX),  # a plugin cannot add rules
        agents_running=any(map(_is_running_agent, raw["background_tasks"])),
        compacted=summary_part(raw["compact_summary"]),
        ending=_ENDINGS.get(raw["reason"], Ending.CLOSED),
    )


def _is_running_agent(task: object) -> bool:
    if not isinstance(task, dict) or task.get("status") in ("completed", "failed", "killed", "stopped"):
        return False
    return task.get("type") in ("subagent", "workflow")  # a teammate counts as running even while it is idle


def render(command: str, reply: Reply) -> str:
    if command == "pre-compact":
        # Plain output goes to the summariser and the user alike, and JSON would go there verbatim.
        return "\n".join(filter(None, [reply.context, reply.notice]))
    return hook_format.rendered(command, reply)


def stamp(call: Json) -> Json:
    return {}  # PreToolUse has already put it among the arguments


def dialog(request: Json) -> Json:
    return request


def may_answer_for_the_person(has_terminal: bool) -> bool:
    return environment.in_agent_shell() and not has_terminal


def size(transcript: str) -> int:
    return os.path.getsize(transcript)


def last_written(transcript: str) -> float:
    return os.path.getmtime(transcript)


def read(transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> "Reader":

    return transcripts.Reader(transcript, cursor, deadline, with_outputs)


def place_of(transcript: str, text: str) -> Json:

    return json_lines.place_of(transcript, text)


def text_at(transcript: str, place: Json) -> str:

    return json_lines.text_at(transcript, place)


def past_sessions() -> dict[str, list[str]]:

    return transcripts.past_sessions()


def has_conversation(transcript: str) -> bool:

    return transcripts.has_conversation(transcript)


def resume_command(transcript: str, session_id: str, folder: str) -> str:

    return _resume_command(transcript, session_id)


def compaction_text(text: str) -> str:

    return prompts.compacted_text(prompts.summary_part(text))


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.claude import access
    from engram_hooks.hosts.claude.configuration import ClaudeSettings
    from engram_hooks.hosts.setup.reports import Folders

    return access.hides(ClaudeSettings(Folders(current=folder, repository=repository)), tool)


def transcript_lacks(tool: str, transcript: str) -> bool:

    return offered_tools.lacks(tool, locate(transcript))


def setup() -> "Setup":
    from engram_hooks.hosts.claude import install

    return install


def _resume_command(transcript: str, session_id: str) -> str:
    words = shlex.join(["claude", "--resume", session_id])
    settings = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    if os.path.realpath(settings) != os.path.realpath(environment.default_config_folder()):
        words = f"CLAUDE_CONFIG_DIR={shlex.quote(settings)} {words}"
    return files.command_in_folder(words, _folder_to_resume_in(transcript))


def _folder_to_resume_in(transcript: str) -> str:
    """Where the session began, unless a worktree or the person's /cd has moved it. Its folder's name says which."""
    first = next(filter(None, (string(record, "cwd") for record in records(transcript))), "")
    name = os.path.basename(os.path.dirname(transcript))
    if environment.as_a_folder_name(first) == name:
        return first
    later = (string(record, "cwd") for record in latest_with(transcript, b'"cwd":'))
    return next((folder for folder in later if environment.as_a_folder_name(folder) == name), first)
