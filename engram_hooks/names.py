"""What our hook commands, server and tools are called, on any host."""

HOOKS = ("session-start", "user-prompt", "pre-tool-use", "stop", "pre-compact", "post-compact", "session-end")
SERVER = "engram-hooks"
SUMMARY_TOOL = "mem_session_summary"
DELETE_TOOL = "mem_delete"
# A transcript shows only a tool error's text. This opening tells a call that can be fixed from a tool that is down.
REFUSAL = "Fix the call: "
