"""What OpenCode calls our tools, and where it keeps its files."""

import os

from engram_hooks.names import SERVER

HOST = "opencode"
TOOL_PREFIX = f"{SERVER}_"


def own_tool(name: str) -> str:
    """`mem_save` for our `engram-hooks_mem_save`; empty for any other tool."""
    return name.removeprefix(TOOL_PREFIX) if name.startswith(TOOL_PREFIX) else ""


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", "~/.local/share")


def _folder(variable: str, usual: str) -> str:
    """The same on every platform."""
    return os.path.abspath(os.path.join(os.environ.get(variable) or os.path.expanduser(usual), HOST))
