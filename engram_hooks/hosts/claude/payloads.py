"""A hook's payload, as one small typed value."""

from engram_hooks.errors import Excluded
from engram_hooks.events import Ending, Event, Start
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.claude import environment, names
from engram_hooks.hosts.claude.compactions import summary_part
from engram_hooks.hosts.claude.prompts import typed_text, without_pastes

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
    event = hook_format.event(names.HOST, command, data, raw)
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
        tool=names.own_tool(raw["tool_name"]),
        lacks_allow_rule=raw["tool_name"].startswith(names.PLUGIN_TOOL_PREFIX),  # a plugin cannot add rules
        agents_running=any(map(_is_running_agent, raw["background_tasks"])),
        compacted=summary_part(raw["compact_summary"]),
        ending=_ENDINGS.get(raw["reason"], Ending.CLOSED),
    )


def _is_running_agent(task: object) -> bool:
    if not isinstance(task, dict) or task.get("status") in ("completed", "failed", "killed", "stopped"):
        return False
    return task.get("type") in ("subagent", "workflow")  # a teammate counts as running even while it is idle
