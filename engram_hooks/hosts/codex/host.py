"""Codex CLI as a `Host`. What few hooks need is imported on first use."""

import os
from typing import TYPE_CHECKING

from engram_hooks.events import Reply
from engram_hooks.files import Json
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.codex.locations import locate as locate
from engram_hooks.hosts.codex.locations import past_sessions as past_sessions
from engram_hooks.hosts.codex.locations import place_of as place_of
from engram_hooks.hosts.codex.locations import subagent_transcripts as subagent_transcripts
from engram_hooks.hosts.codex.locations import text_at as text_at
from engram_hooks.hosts.codex.payloads import parse as parse
from engram_hooks.hosts.json_lines import string

if TYPE_CHECKING:
    from engram_hooks.hosts.interface import Reader, Setup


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


def without_worktree(path: str) -> str:
    return path  # its worktrees lie outside the repository


def size(transcript: str) -> int:
    return os.path.getsize(transcript)


def last_written(transcript: str) -> float:
    return os.path.getmtime(transcript)


def read(transcript: str, cursor: Json, deadline: float, with_outputs: bool = False) -> "Reader":
    from engram_hooks.hosts.codex import transcripts

    return transcripts.Reader(transcript, cursor, deadline, with_outputs)


def has_conversation(transcript: str) -> bool:
    from engram_hooks.hosts.codex import transcripts

    return transcripts.has_conversation(transcript)


def resume_command(transcript: str, session_id: str, folder: str) -> str:
    import shlex

    from engram_hooks.hosts import shell_lines

    words = shlex.join(["codex", "resume", session_id])
    return shell_lines.in_folder(words, folder)


def compaction_text(text: str) -> str:
    from engram_hooks.hosts.codex import items

    return items.compaction_text(text)


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.codex import configuration

    return configuration.hides(tool, [repository, folder])


def transcript_lacks(tool: str, transcript: str) -> bool:
    return False  # its transcript does not list the tools


def setup() -> "Setup":
    from engram_hooks.hosts.codex.setup import plans

    return plans
