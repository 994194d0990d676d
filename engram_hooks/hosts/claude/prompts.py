"""Telling what the person typed from what Claude Code writes in the person's name."""

from engram_hooks.hosts.claude.compactions import PREAMBLE
from engram_hooks.protocol.text import FRAME, without_blocks

_MACHINE_TEXT = ("<local-command-", "<bash-", "<user-prompt-submit-hook", "Caveat: The messages below")
NOTICES = ("<task-notification", "<teammate-message", "<agent-notification")
_HOUSEKEEPING = (
    "clear",
    "compact",
    "exit",
    "model",
    "resume",
    "rename",
    "config",
    "mcp",
    "plugin",
    "effort",
    "add-dir",
)


def typed_text(text: str) -> str:
    """What the person asked, without what the client or a hook put around it."""
    text = without_blocks(text, "ide_opened_file", "ide_selection", "ide_diagnostics", "system-reminder", FRAME).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = (_between(text, tag) for tag in ("command-name", "command-args"))
        # A command that runs in the client opens with its name; one that prompts the model, with its message.
        if not name or name.lstrip("/") in _HOUSEKEEPING or (text.startswith("<command-name>") and not arguments):
            return ""
        return f"/{name.lstrip('/')} {arguments}".strip()
    return "" if text.startswith((*_MACHINE_TEXT, *NOTICES, PREAMBLE)) else text


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
