"""The index of Claude Code's own memory, for a session in a host that cannot see it. It is never stored."""

import os

from engram_hooks import hosts
from engram_hooks.briefing.budget import Section
from engram_hooks.project import git
from engram_hooks.project.git import Checkout
from engram_hooks.protocol.text import escaped, how_many_fit, one_line
from engram_hooks.store.database import Database

_ROOM, _LONGEST_LINE = 1000, 240
_MOST_READ = 100_000  # characters


def sections(db: Database, host: str, checkout: Checkout) -> list[Section]:
    """`host` is the reader's."""
    index = hosts.memory_hidden_from(host, checkout.root, git.main_root(checkout) if checkout.git_dir else "")
    if not os.path.isfile(index):
        return []
    try:
        with open(index, encoding="utf-8-sig", errors="replace") as file:
            lines = _that_fit(db.clean(file.read(_MOST_READ)))
    except OSError as error:
        lines = [f"It cannot be read: {error.strerror}."]
    heading = escaped(f"\nClaude Code's own memory has this index, in {one_line(db.clean(index), _LONGEST_LINE)}:")
    return [Section(heading=heading, lines=lines, priority=6, share=0.2, source="Claude Code's index")] if lines else []


def _that_fit(text: str) -> list[str]:
    lines = [line for line in text.split("\n") if line.strip()]
    count = how_many_fit(map(_quoted, lines), _ROOM)
    shown = list(map(_quoted, lines[:count]))
    if count < len(lines):
        return [*shown, "The file has more."]
    return shown


def _quoted(line: str) -> str:
    return escaped(f"> {one_line(line, _LONGEST_LINE)}")
