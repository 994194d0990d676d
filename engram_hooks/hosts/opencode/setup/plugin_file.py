"""The plugin, with the command that it runs written into it."""

import json
import os
import re

from engram_hooks.hosts.setup import launching

_COMMAND = r"(?m)^const COMMAND = (\[.*\])$"


def command(scope: str) -> list[str]:
    """A project's file is shared, so it has no path of this machine."""
    return ["engram-hook"] if scope == "project" else launching.hook_command()


def text(command: list[str]) -> str:
    with open(os.path.join(os.path.dirname(__file__), "plugin.js"), encoding="utf-8") as file:
        return re.sub(_COMMAND, lambda _: f"const COMMAND = {json.dumps(command)}", file.read())


def command_in(plugin: str) -> list[str]:
    """Empty if the text is not our plugin."""
    found = re.search(_COMMAND, plugin)
    try:
        return list(map(str, json.loads(found[1]))) if found else []
    except ValueError:
        return []
