"""What kind of thread and turn Codex is in. Its payloads are the same for a script, a person and plan mode."""

from engram_hooks.files import Json
from engram_hooks.hosts.json_lines import first_record, inner, latest_with, string


def latest_start(transcript: str) -> Json:
    """The last `task_started` event, found without reading what follows it."""
    for record in latest_with(transcript, b'"task_started"'):
        if (event := inner(record, "payload")).get("type") == "task_started":
            return event
    return {}


def began_scripted(about: Json) -> bool:
    """From `session_meta`. A person's thread has the source `cli` or `vscode`."""
    return about.get("source") in ("exec", "mcp")


def is_scripted(start: Json, otherwise: bool) -> bool:
    """A script can resume a person's thread, and a person a script's."""
    trigger = string(start.get("turn_attribution"), "turn_trigger")
    return {"exec": True, "user": False}.get(trigger, otherwise)


def about_the_thread(transcript: str) -> Json:
    """Its `session_meta`. Empty if there is no transcript, as with `codex exec --ephemeral`."""
    return inner(first_record(transcript), "payload")


def is_subagent(about: Json) -> bool:
    """The reviewer of `/review` is one too."""
    return isinstance(about.get("source"), dict)


def ancestors(about: Json) -> list[str]:
    """Of a subagent: the threads that it works for."""
    spawning = inner(inner(about.get("source"), "subagent"), "thread_spawn")
    return [string(about, "session_id"), string(about, "parent_thread_id"), string(spawning, "parent_thread_id")]


def is_side_chat(about: Json) -> bool:
    return about.get("thread_source") == "tui_side_chat"


def is_in_the_daemon(about: Json) -> bool:
    """Its hooks get the environment of the terminal that first started the daemon."""
    return about.get("originator") == "codex-tui" and about.get("source") == "vscode"


def is_attended(about: Json, start: Json) -> bool:
    return bool(about) and not is_scripted(start, otherwise=began_scripted(about))


def is_planning(start: Json) -> bool:
    return start.get("collaboration_mode_kind") == "plan"
