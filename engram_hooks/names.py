"""What our hook commands, server and tools are called, on any host."""

HOOKS = (
    "session-start", "user-prompt", "pre-tool-use", "subagent-start", "stop", "pre-compact", "post-compact",
    "session-end",
)  # fmt: skip
SERVER = "engram-hooks"
SUMMARY_TOOL = "mem_session_summary"
DONE_TOOL = "mem_done"
PROMOTE_TOOL = "mem_promote"
DELETE_TOOL = "mem_delete"
# A transcript shows only a tool error's text. This opening tells a call that can be fixed from a tool that is down.
REFUSAL = "Fix the call: "
# Every request of the Stop gate opens with this, which tells its holds from those of other Stop hooks.
HOLD_OPENING = "engram-hooks: "
