"""mem_promote: the one tool that puts a question to the person."""

import shlex
from collections.abc import Callable

from engram_hooks.api import Proposal, Store
from engram_hooks.files import Json
from engram_hooks.mcp.definitions import Answer
from engram_hooks.operations import promotion
from engram_hooks.protocol.text import escaped

Ask = Callable[[Json], Answer]  # given the parameters of an elicitation

SHOWN_FIRST = "Nothing is written yet. The text is long, so the user was shown it first. Repeat the call to ask them."


def promote(store: Store, ask: Ask, id: int, to: str | None = None, text: str = "") -> str:
    refusal = ""

    def confirm(proposal: Proposal) -> bool:
        nonlocal refusal
        command = shlex.join(["engram-hook", "promote", str(id), "--to", proposal.path])
        if len(proposal.text) > promotion.LONGEST_SHOWN:
            refusal = f"It is too long to show here, so nothing was written. The user can run `{command}`."
            return False
        answer = ask(_dialog(proposal))
        if answer is Answer.NO:
            refusal = f"The user declined, so nothing was written. If they change their mind, they can run `{command}`."
        else:
            refusal = f"No dialog was answered, so nothing was written. The user can run `{command}` in a terminal."
        return answer is Answer.YES

    if memory := store.promote(id, to, text=text, confirm=confirm):
        return f"#{id} " + escaped(f"was appended to {memory.promoted_to}, and now points there. It is not committed.")
    return escaped(refusal)


def _dialog(proposal: Proposal) -> Json:
    """A plain yes or no. If the host would cut its message, PreToolUse has put the text on the screen already."""
    return {"message": promotion.question(proposal), "requestedSchema": {"type": "object", "properties": {}}}
