"""A compaction summary, without what Claude Code and its summariser put around it."""

import re

from engram_hooks.protocol.text import without_blocks

PREAMBLE = "This session is being continued from a previous conversation"
_CLOSINGS = (
    "\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where we left",
    "\nContinue the conversation from where it left off",
    "\nThe messages after this summary are the most recent",
    "\nRecent messages are preserved verbatim",
)
_LONGEST_INTRODUCTION = 200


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
