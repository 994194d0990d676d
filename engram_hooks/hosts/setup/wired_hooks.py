"""Our entries under `hooks` in a host's JSON settings. All that is not ours is left as it is.

Each command line has a guard, for when our code cannot even start, as when its Python is gone.
The host would show an error at every prompt and every stop. Instead the start of a session says so once, with the cure,
and the other hooks are silent. Once our code runs it reports its own faults, and always exits 0.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable

from engram_hooks.files import Json
from engram_hooks.hosts.setup.settings_files import copied, created, listed, replace
from engram_hooks.names import HOOKS

TIMEOUT = 10
_VACANT: Json = {"hooks": []}
# Any of these, and then a hook's name and perhaps flags:
# `.../engram-hook`, `python -m engram_hooks`, `python -c "... engram_hooks.__main__ ..."`, `.../engram-hooks/hooks/`.
_OURS = (
    r"""(?:(?:^|[\s/\\])engram-hook(?:\.exe)?["']? |-m engram_hooks |engram_hooks\.__main__ .* """
    r"""|engram[-_]hooks[^/\\]*[/\\]hooks[/\\])"""
    rf"""(?:{"|".join(HOOKS)})["']?(?: --host \w+| --[a-z=-]+)*$"""
)

_CANNOT_START = (
    "engram-hooks cannot start here, so memory is off: its Python or its package is gone. "
    "Install the package again, and run: {}"
)
_IN_SH = r" 2>/dev/null \|\| (?:true|grep -q .*engram-hooks cannot start.*)$"
_IN_POWERSHELL = r"^try \{ & (.*) \} catch \{.*\}; exit 0$"


def command_line(entry: object) -> str:
    if not isinstance(entry, dict):
        return ""
    return " ".join(map(str, [entry.get("command", ""), *listed(entry, "args")]))


def is_ours(hook: object) -> bool:
    line = without_guard(command_line(hook))
    return bool(re.search(_OURS, line)) or _is_script_of_a_clone(line)


def _is_script_of_a_clone(path: str) -> bool:
    """Whatever the clone's folder is called."""
    folder, name = os.path.split(path.strip("'\""))
    return name in HOOKS and os.path.isabs(folder) and os.path.isdir(os.path.join(folder, os.pardir, "engram_hooks"))


def hooks_of(settings: Json, event: str) -> list[Json]:
    groups = listed(settings, "hooks", event)
    return [hook for group in groups for hook in listed(group, "hooks") if isinstance(hook, dict)]


def with_groups(settings: Json, groups: dict[str, Json]) -> Json:
    """With one group of ours for each event. It takes the place of an older one, so that the others keep theirs."""
    settings = copied(settings)
    for event, wanted in groups.items():
        events = created(settings, ["hooks", event], list)
        if wanted in events[event] and sum(map(is_ours, hooks_of(settings, event))) == 1:
            continue
        kept = [_without_our_hooks(group) for group in events[event]]
        if _VACANT in kept:
            kept[kept.index(_VACANT)] = wanted
        else:
            kept.append(wanted)
        events[event] = kept
    return settings


def without_ours(settings: Json, events: Iterable[str], keep_places: bool = False) -> Json:
    """With `keep_places`, an empty group stays wherever a later group would otherwise move up."""
    settings = copied(settings)
    for event in events:
        groups = listed(settings, "hooks", event)
        kept: list[object] = []
        for group in reversed(groups):
            left = _without_our_hooks(group)
            was_only_ours = left == _VACANT and group != _VACANT
            holds_a_place = keep_places and bool(kept)
            if holds_a_place or not was_only_ours:
                kept.insert(0, left)
        replace(settings, ["hooks", event], kept)
    return settings


def _without_our_hooks(group: object) -> object:
    theirs = [hook for hook in listed(group, "hooks") if not is_ours(hook)]
    if not isinstance(group, dict) or theirs == listed(group, "hooks"):
        return group
    return group | {"hooks": theirs} if theirs else _VACANT


def cannot_start_notice(cure: str) -> str:
    return json.dumps({"systemMessage": _CANNOT_START.format(cure)})


def guarded_in_sh(line: str, command: str, cure: str) -> str:
    """SessionStart runs after each compaction too, which its payload tells."""
    if command != "session-start":
        return f"{line} 2>/dev/null || true"
    return f"{line} 2>/dev/null || grep -q 'source.: *.compact' || echo {shlex.quote(cannot_start_notice(cure))}"


def guarded_in_powershell(program: str, arguments: list[str], cure: str) -> str:
    """There, a line that opens with a quoted path is a string, and no command."""
    otherwise = _quoted_for_powershell(cannot_start_notice(cure)) if arguments[0] == "session-start" else ""
    return f"try {{ & {_quoted_for_powershell(program)} {' '.join(arguments)} }} catch {{{otherwise}}}; exit 0"


def _quoted_for_powershell(text: str) -> str:
    """PowerShell takes the curly quotes for quotes too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def without_guard(line: str) -> str:
    return re.sub(_IN_POWERSHELL, r"\1", re.sub(_IN_SH, "", line))
