"""A hook's payload, as one small typed value."""

from engram_hooks.errors import Excluded
from engram_hooks.events import Event, Hold, Start
from engram_hooks.hosts import hook_format
from engram_hooks.hosts.codex import locations, names, turns

_FOR_SUBAGENTS = ("subagent-start", "pre-tool-use")
_IN_THE_DAEMON = (
    "engram-hooks: memory is off in every session, since Codex's daemon was started with ENGRAM_HOOKS_DISABLE. "
    "`codex app-server daemon stop` ends that. For one session alone, add --no-daemon."
)
_STARTS = {
    "startup": Start.NEW,
    "clear": Start.CLEARED,
    "resume": Start.RESUMED,
    "compact": Start.COMPACTED,
    "fork": Start.NEW,  # `/cd` to another project is a fork too, and that conversation knows nothing of the project
}


def parse(command: str, data: bytes) -> Event:
    """The event has no pid, since the hook's parent can be a daemon that outlives the session."""
    raw = hook_format.payload(command, data, never_sent=("compact_summary",))
    event = hook_format.event(names.HOST, command, data, raw)
    about = turns.about_the_thread(event.transcript)
    if turns.is_side_chat(about):
        raise Excluded("a side chat is no part of the work")
    if event.subagent or turns.is_subagent(about):
        if command not in _FOR_SUBAGENTS:  # they bear the parent's session id, but no person typed their prompts
            raise Excluded("the event is a subagent's")
        event, about = event._replace(transcript=""), {}  # it is the subagent's own
    turn, start = turns.latest_start(event.transcript), _STARTS.get(raw["source"], Start.UNKNOWN)
    if start is Start.NEW and locations.part_id(event.transcript):
        start = Start.UNKNOWN  # after a rewind to the first turn, the session has a past to withdraw
    return event._replace(
        attended=turns.is_attended(about, turn),
        planning=turns.is_planning(turn),
        start=start,
        tool=names.own_tool(raw["tool_name"]),
        hold=Hold.BY_A_BLOCK,
        if_disabled=_IN_THE_DAEMON if turns.is_in_the_daemon(about) else "",
    )
