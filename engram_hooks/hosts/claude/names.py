"""What Claude Code calls our events, server and tools."""

SERVER = "engram-hooks"
EVENTS = {
    "session-start": "SessionStart",
    "user-prompt": "UserPromptSubmit",
    "pre-tool-use": "PreToolUse",
    "stop": "Stop",
    "pre-compact": "PreCompact",
    "post-compact": "PostCompact",
    "session-end": "SessionEnd",
}
TOOL_PREFIX = f"mcp__{SERVER}__"
PLUGIN_TOOL_PREFIX = f"mcp__plugin_{SERVER}_{SERVER}__"
TOOL_MATCHER = f"mcp__(plugin_{SERVER}_)?{SERVER}__mem_.*"
SUMMARY_TOOL = "mem_session_summary"
DELETE_TOOL = "mem_delete"
# A transcript shows only a tool error's text. This opening tells a call that can be fixed from a tool that is down.
REFUSAL = "Fix the call: "


def own_tool(name: str) -> str:
    """`mem_save` for our `mcp__..._mem_save`, however we were installed; empty for any other tool."""
    return name.rpartition("__")[2] if name.startswith((TOOL_PREFIX, PLUGIN_TOOL_PREFIX)) else ""
