"""Claude Code as a `Host`. What few hooks need is imported on first use."""

import os
from typing import TYPE_CHECKING

from engram_hooks.events import Reply
from engram_hooks.files import Json
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.claude.environment import profile as profile
from engram_hooks.hosts.claude.environment import project_folder as project_folder
from engram_hooks.hosts.claude.environment import spawning_session as spawning_session
from engram_hooks.hosts.claude.locations import locate as locate
from engram_hooks.hosts.claude.locations import subagent_transcripts as subagent_transcripts
from engram_hooks.hosts.claude.locations import without_worktree as without_worktree
from engram_hooks.hosts.claude.payloads import parse as parse

if TYPE_CHECKING:
    from engram_hooks.hosts.interface import Reader, Setup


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
    from engram_hooks.hosts.claude import transcripts

    return transcripts.Reader(transcript, cursor, deadline, with_outputs)


def place_of(transcript: str, text: str) -> Json:
    from engram_hooks.hosts import json_lines

    return json_lines.place_of(transcript, text)


def text_at(transcript: str, place: Json) -> str:
    from engram_hooks.hosts import json_lines

    return json_lines.text_at(transcript, place)


def past_sessions() -> dict[str, list[str]]:
    from engram_hooks.hosts.claude import transcripts

    return transcripts.past_sessions()


def has_conversation(transcript: str) -> bool:
    from engram_hooks.hosts.claude import transcripts

    return transcripts.has_conversation(transcript)


def resume_command(transcript: str, session_id: str, folder: str) -> str:
    from engram_hooks.hosts.claude import resuming

    return resuming.command(transcript, session_id)


def compaction_text(text: str) -> str:
    from engram_hooks.hosts.claude import compactions

    return compactions.compacted_text(compactions.summary_part(text))


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.claude.setup import access
    from engram_hooks.hosts.claude.setup.survey import Survey
    from engram_hooks.hosts.reports import Folders

    return access.hides(Survey(Folders(current=folder, repository=repository)), tool)


def transcript_lacks(tool: str, transcript: str) -> bool:
    from engram_hooks.hosts.claude import offered

    return offered.lacks(tool, locate(transcript))


def setup() -> "Setup":
    from engram_hooks.hosts.claude.setup import plans

    return plans
