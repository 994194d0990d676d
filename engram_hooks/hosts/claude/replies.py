"""A hook's reply, written as Claude Code wants it."""

import json

from engram_hooks.events import Reply
from engram_hooks.hosts.claude.names import EVENTS
from engram_hooks.values import Json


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
    output: Json = {}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": EVENTS[command], **specific}
    if reply.block:
        output |= {"decision": "block", "reason": reply.block}
    if reply.notice:
        output["systemMessage"] = reply.notice
    return json.dumps(output) if output else ""
