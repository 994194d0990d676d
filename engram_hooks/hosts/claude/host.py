"""Claude Code as a `Host`: a hook's payload and reply, and what the server needs to know of it."""

from engram_hooks.errors import Excluded
from engram_hooks.files import Json
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.claude.environment import profile as profile
from engram_hooks.hosts.claude.environment import project_folder as project_folder
from engram_hooks.hosts.claude.environment import spawning_session as spawning_session
from engram_hooks.hosts.claude.prompts import summary_part, typed_text, without_pastes
from engram_hooks.hosts.events import Ending, Event, Reply, Start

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


def settings_hide(tool: str, folder: str, repository: str) -> bool:
    from engram_hooks.hosts.claude import access
    from engram_hooks.hosts.claude.configuration import ClaudeSettings
    from engram_hooks.hosts.setup.reports import Folders

    return access.hides(ClaudeSettings(Folders(current=folder, repository=repository)), tool)
