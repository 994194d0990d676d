"""mem_promote: the one tool that puts a question to the person."""

import shlex
import textwrap
import unicodedata
from collections.abc import Callable

from engram_hooks.api import Proposal, Store
from engram_hooks.mcp.definitions import Answer
from engram_hooks.protocol.text import escaped
from engram_hooks.values import Json

Ask = Callable[[Json], Answer]  # given the parameters of an elicitation

_LONGEST_SHOWN = 2500  # characters
# Claude Code shows only four lines of a dialog's message, each cut to the window, and a field's first few words.
_MESSAGE_LINES, _MESSAGE_WIDTH, _FIELD_WIDTH = 4, 76, 44


def promote(store: Store, ask: Ask, id: int, to: str) -> str:
    refusal = ""

    def confirm(proposal: Proposal) -> bool:
        nonlocal refusal
        command = shlex.join(["engram-hook", "promote", str(id), "--to", proposal.path])
        if len(proposal.text) > _LONGEST_SHOWN:
            refusal = f"It is too long to show here, so nothing was written. The user can run `{command}`."
            return False
        answer = ask(_dialog(proposal))
        if answer is Answer.NO:
            refusal = f"The user declined, so nothing was written. If they change their mind, they can run `{command}`."
        else:
            refusal = f"No dialog was answered, so nothing was written. The user can run `{command}` in a terminal."
        return answer is Answer.YES

    if memory := store.promote(id, to, confirm=confirm):
        return f"#{id} " + escaped(f"was appended to {memory.promoted_to}, and now points there. It is not committed.")
    return escaped(refusal)


def _dialog(proposal: Proposal) -> Json:
    """If the message may be cut, the text is also given as fields that have one choice each, a line to a field."""
    warnings = [f"Warning: {warning}" for warning in proposal.warnings]
    lines = [f"Append this to {proposal.name}?", *warnings, *proposal.text.splitlines()]
    columns = 2 if any(unicodedata.east_asian_width(letter) in "WF" for letter in proposal.text) else 1
    rows = []
    if len(lines) > _MESSAGE_LINES or max(map(len, lines)) * columns > _MESSAGE_WIDTH:
        rows = [row for line in proposal.text.splitlines() for row in textwrap.wrap(line, _FIELD_WIDTH // columns)]
    fields = {
        f"line{number}": {"type": "string", "title": f"{number:02}", "enum": [row], "default": row}
        for number, row in enumerate(rows, start=1)
    }
    return {"message": "\n".join(lines), "requestedSchema": {"type": "object", "properties": fields}}
