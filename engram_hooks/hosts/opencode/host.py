"""OpenCode as a `Host`. What few hooks need is imported on first use."""

import json
import os
from typing import TYPE_CHECKING

from engram_hooks.events import Reply
from engram_hooks.files import Json
from engram_hooks.hosts.opencode.history import has_conversation as has_conversation
from engram_hooks.hosts.opencode.history import last_written as last_written
from engram_hooks.hosts.opencode.history import locate as locate
from engram_hooks.hosts.opencode.history import past_sessions as past_sessions
from engram_hooks.hosts.opencode.history import place_of as place_of
from engram_hooks.hosts.opencode.history import size as size
from engram_hooks.hosts.opencode.history import subagent_transcripts as subagent_transcripts
from engram_hooks.hosts.opencode.history import text_at as text_at
from engram_hooks.hosts.opencode.payloads import parse as parse

if TYPE_CHECKING:
    from engram_hooks.hosts.interface import Reader, Setup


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


def without_worktree(path: str) -> str:
    return path  # its worktrees lie outside the repository


def read(transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> "Reader":
    from engram_hooks.hosts.opencode import transcripts

    return transcripts.Reader(transcript, cursor, deadline, with_outputs)


def resume_command(transcript: str, session_id: str, folder: str) -> str:
    import shlex

    from engram_hooks.hosts import shell_lines

    words = shlex.join(["opencode", "--session", session_id])
    return shell_lines.in_folder(words, folder)


def compaction_text(text: str) -> str:
    return text.strip()


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.opencode.setup import configuration
    from engram_hooks.hosts.reports import Folders

    return configuration.hides(tool, Folders(current=folder, repository=repository))


def transcript_lacks(tool: str, transcript: str) -> bool:
    return False  # its database does not list the tools


def setup() -> "Setup":
    from engram_hooks.hosts.opencode.setup import plans

    return plans
