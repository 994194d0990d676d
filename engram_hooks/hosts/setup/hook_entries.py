"""Our entries under `hooks` in a host's JSON settings. All that is not ours is left as it is."""

import re
from collections.abc import Iterable

from engram_hooks.hosts.setup.documents import copied, created, listed, replace
from engram_hooks.names import HOOKS
from engram_hooks.values import Json

TIMEOUT = 10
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
    return bool(re.search(_OURS, command_line(hook)))


def hooks_of(settings: Json, event: str) -> list[Json]:
    groups = listed(settings, "hooks", event)
    return [hook for group in groups for hook in listed(group, "hooks") if isinstance(hook, dict)]


def with_groups(settings: Json, groups: dict[str, Json]) -> Json:
    """With one group of ours for each event, in place of any older ones."""
    settings = copied(settings)
    for event, wanted in groups.items():
        events = created(settings, ["hooks", event], list)
        if wanted not in events[event] or sum(map(is_ours, hooks_of(settings, event))) > 1:
            events[event] = [*_without_our_hooks(events[event]), wanted]
    return settings


def without_ours(settings: Json, events: Iterable[str]) -> Json:
    settings = copied(settings)
    for event in events:
        replace(settings, ["hooks", event], _without_our_hooks(listed(settings, "hooks", event)))
    return settings


def _without_our_hooks(groups: list[object]) -> list[object]:
    kept: list[object] = []
    for group in groups:
        theirs = [hook for hook in listed(group, "hooks") if not is_ours(hook)]
        if not isinstance(group, dict) or theirs == listed(group, "hooks"):
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
    return kept
