"""Telling what the person typed from what Claude Code writes in the person's name, such as a compaction summary."""

import re

from engram_hooks.hosts.claude import environment
from engram_hooks.names import SERVER
from engram_hooks.text import conversation
from engram_hooks.text.strings import FRAME, counted, without_blocks

PREAMBLE = "This session is being continued from a previous conversation"
_CLOSINGS = (
    "\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where we left",
    "\nContinue the conversation from where it left off",
    "\nThe messages after this summary are the most recent",
    "\nRecent messages are preserved verbatim",
)
_LONGEST_INTRODUCTION = 200

REPORTS = ("task-notification", "agent-notification")  # of background work
NOTICES = ("teammate-message", "bash-input", "bash-stdout", "bash-stderr")
TEAMMATE = "Another Claude session sent a message:"
_MACHINE_TAGS = ("local-command-stdout", "local-command-stderr", "local-command-caveat", "user-prompt-submit-hook")
_MACHINE_OPENINGS = ("Caveat: The messages below were generated", f"{PREAMBLE} that ran out of context", TEAMMATE)
_WRAPPERS = ("ide_opened_file", "ide_selection", "ide_diagnostics", "system-reminder", FRAME)
_HOUSEKEEPING = (
    "clear", "compact", "exit", "model", "resume", "rename", "config", "mcp", "plugin", "effort", "add-dir", "export",
)  # fmt: skip
_BACKGROUND_TASK = '{"task_id":'  # 2.1.45 to 2.1.50 queue this like a typed prompt
_LONGEST_ID = 200
_HANDING_OVER = "Implement the following plan:\n"
_AFTER_THE_PLAN = "If you need specific details from before exiting plan mode"
_PASTE = "<pasted_content"


def summary_part(raw: str) -> str:
    """From PostCompact: the summariser's answer without its analysis. Either part may quote the tags themselves."""
    if raw.lstrip().startswith("<analysis>") and "</analysis>" in raw:
        raw = raw.partition("</analysis>")[2]
    before, opened, rest = raw.partition("<summary>")
    if opened and (rest.rstrip().endswith("</summary>") or len(before) < _LONGEST_INTRODUCTION):
        return (rest.rpartition("</summary>")[0] or rest).strip()
    return without_blocks(raw, "analysis").strip()


def compacted_text(text: str) -> str:
    """From the transcript: the summary without the client's preamble, the analysis, and the closing orders."""
    if text.startswith((PREAMBLE, "Analysis:", "Summary:")):
        if opening := re.search(r"(?m)(?:^|(?<=\. ))Summary:", text):
            text = text[opening.end() :]
        else:
            text = text.partition("\n")[2]
        text = without_blocks(text, "system-reminder")
    ends = [end for closing in _CLOSINGS if (end := text.rfind(closing)) >= 0]
    return text[: min(ends, default=None)].strip()


def is_wrapped_in(text: str, tags: tuple[str, ...]) -> bool:
    """The client closes its tags. A person who merely starts with one seldom does."""
    return any(text.startswith(f"<{tag}") and f"</{tag}>" in text for tag in tags)


def typed_text(text: str, by_person: bool = False) -> str:
    """What the person asked, without what the client or a hook put around it. `by_person`: the client says so."""
    text = without_blocks(text, *_WRAPPERS).strip()
    if is_wrapped_in(text, ("command-name", "command-message")):
        return _command(text)
    if plan := handed_plan(text):
        return f"Implement the plan: {conversation.plan_title(plan)}"
    if is_wrapped_in(text, ("channel",)):
        return text.partition(">")[2].rpartition("</channel>")[0].strip()
    is_machine = text.startswith(_MACHINE_OPENINGS) or is_wrapped_in(text, (*_MACHINE_TAGS, *REPORTS, *NOTICES))
    is_machine |= text.startswith(_BACKGROUND_TASK) and text.endswith("}")
    return "" if is_machine and not by_person else text


def handed_plan(text: str) -> str:
    """The plan, if the client wrote this prompt to hand one over. Its closing words are about the old transcript."""
    if not text.startswith(_HANDING_OVER):
        return ""
    return text.removeprefix(_HANDING_OVER).partition(_AFTER_THE_PLAN)[0].strip()


def session_named(text: str) -> str:
    """The id of the session whose transcript a prompt names last. "unknown" if it names none."""
    path, suffix, _ = text.rpartition(".jsonl")
    name = path.replace("\\", "/").rpartition("/")[2][:_LONGEST_ID]
    return name if suffix and name else "unknown"


def is_our_command(text: str) -> bool:
    name = between(text, "command-name").lstrip("/") if text.startswith("<command-") else ""
    return name.startswith((environment.TOOL_PREFIX, environment.PLUGIN_TOOL_PREFIX, f"{SERVER}:", f"plugin:{SERVER}:"))


def _command(text: str) -> str:
    name, arguments = between(text, "command-name").lstrip("/"), between(text, "command-args")
    # A command that runs in the client opens with its name; one that prompts the model, with its message.
    if not name or name in _HOUSEKEEPING or (text.startswith("<command-name>") and not arguments):
        return ""
    if name == "goal" and arguments == "clear":
        return ""
    return f"/{name} {arguments}".strip()


def between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def without_pastes(text: str) -> tuple[str, str]:
    """The prompt with a mark in place of each paste, and the typed words alone. A lone paste is the request."""
    if _PASTE not in text:
        return text, text
    pieces = re.split(r"</?pasted_content[^<>]{0,100}>", text)
    typed, pastes = pieces[::2], [paste.strip() for paste in pieces[1::2]]
    own = "\n".join(typed).strip()
    if not own:
        return "[pasted] " + "\n".join(pastes), ""
    marks = [f"[pasted {counted(len(paste.splitlines()), 'line')}]" for paste in pastes]
    shown = (part.strip() for pair in zip(typed, [*marks, ""], strict=False) for part in pair)
    return " ".join(filter(None, shown)), own
