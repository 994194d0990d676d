"""What a hook answers, and how Claude Code wants it written."""

import json

from engram_hooks.hosts.claude.names import EVENTS
from engram_hooks.values import Json, Value


class Reply(Value):
    outcome: str  # for the log; never stored text
    context: str = ""  # for the model; at PreCompact, for the summariser
    notice: str = ""  # for the user
    block: str = ""
    arguments: Json | None = None
    allow: bool = False
    deny: str = ""


def render(command: str, reply: Reply) -> str:
    if command == "pre-compact":
        # Plain output goes to the summariser and the user alike, and JSON would go there verbatim.
        return "\n".join(filter(None, [reply.context, reply.notice]))
    specific: Json = {}
    if reply.context:
        specific["additionalContext"] = reply.context
    if reply.arguments is not None:
        specific["updatedInput"] = reply.arguments
    if reply.allow:
        specific["permissionDecision"] = "allow"
    if reply.deny:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    output: Json = {"hookSpecificOutput": {"hookEventName": EVENTS[command], **specific}} if specific else {}
    if reply.block:
        output |= {"decision": "block", "reason": reply.block}
    if reply.notice:
        output["systemMessage"] = reply.notice
    return json.dumps(output) if output else ""
