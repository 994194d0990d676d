"""What Claude Code calls our server and tools."""

from engram_hooks.names import SERVER

HOST = "claude"
TOOL_PREFIX = f"mcp__{SERVER}__"
PLUGIN_TOOL_PREFIX = f"mcp__plugin_{SERVER}_{SERVER}__"
TOOL_MATCHER = f"mcp__(plugin_{SERVER}_)?{SERVER}__mem_.*"


def own_tool(name: str) -> str:
    """`mem_save` for our `mcp__..._mem_save`, however we were installed; empty for any other tool."""
    if name.startswith((TOOL_PREFIX, PLUGIN_TOOL_PREFIX)):
        return name.rpartition("__")[2]
    return ""
