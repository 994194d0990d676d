"""Our entries under `hooks` in a host's JSON settings. All that is not ours is left as it is."""

import os
import re
from collections.abc import Iterable

from engram_hooks.files import Json
from engram_hooks.hosts.setup import guards
from engram_hooks.hosts.setup.documents import copied, created, listed, replace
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


def command_line(entry: object) -> str:
    if not isinstance(entry, dict):
        return ""
    return " ".join(map(str, [entry.get("command", ""), *listed(entry, "args")]))


def is_ours(hook: object) -> bool:
    line = guards.without(command_line(hook))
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
