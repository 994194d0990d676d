"""What Codex calls our server and tools, and where it keeps its files."""

import os

from engram_hooks.names import SERVER

HOST = "codex"
SERVER_SPELLINGS = (SERVER, SERVER.replace("-", "_"))  # as it is configured, and as hooks and the model see it
TOOL_MATCHER = f"mcp__({'|'.join(SERVER_SPELLINGS)})__mem_.*"


def own_tool(name: str) -> str:
    """`mem_save` for our `mcp__..._mem_save`; empty for any other tool."""
    server, _, tool = name.removeprefix("mcp__").rpartition("__")
    return tool if server in SERVER_SPELLINGS else ""


def in_home(*parts: str) -> str:
    home = os.environ.get("CODEX_HOME") or os.path.join("~", ".codex")
    return os.path.join(os.path.abspath(os.path.expanduser(home)), *parts)
