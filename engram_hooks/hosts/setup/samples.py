"""Payloads like a host's, for debugging runs, `doctor` and the demo."""

from engram_hooks.files import Json
from engram_hooks.hosts.claude.names import TOOL_PREFIX
from engram_hooks.hosts.hook_format import EVENTS
from engram_hooks.names import SUMMARY_TOOL


def payload(command: str, session_id: str, cwd: str, transcript: str = "", text: str = "") -> Json:
    """`text` is the prompt, the answer or the summary."""
    particular: dict[str, Json] = {
        "session-start": {"source": "startup"},
        "user-prompt": {"prompt": text or "What did we do last time?"},
        "pre-tool-use": {"tool_name": TOOL_PREFIX + SUMMARY_TOOL, "tool_input": {}},
        "subagent-start": {"agent_id": "a1", "agent_type": "Explore"},
        "stop": {"stop_hook_active": False, "last_assistant_message": text},
        "pre-compact": {"trigger": "manual"},
        "post-compact": {"compact_summary": f"<summary>{text or 'An example summary.'}</summary>"},
        "session-end": {"reason": "prompt_input_exit"},
    }
    common = {"session_id": session_id, "transcript_path": transcript, "cwd": cwd}
    return common | {"hook_event_name": EVENTS[command]} | particular[command]
