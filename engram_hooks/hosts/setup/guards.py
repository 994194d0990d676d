"""What a hook's command line does when our code cannot even start, as when its Python is gone.

The host would show an error at every prompt and every stop. Instead the start of a session says so once, with the cure,
and the other hooks are silent. Once our code runs it reports its own faults, and always exits 0.
"""

import json
import re
import shlex

_CANNOT_START = (
    "engram-hooks cannot start here, so memory is off: its Python or its package is gone. "
    "Install the package again, and run: {}"
)
_IN_SH = r" 2>/dev/null \|\| (?:true|grep -q .*engram-hooks cannot start.*)$"
_IN_POWERSHELL = r"^try \{ & (.*) \} catch \{.*\}; exit 0$"


def notice(cure: str) -> str:
    return json.dumps({"systemMessage": _CANNOT_START.format(cure)})


def in_sh(line: str, command: str, cure: str) -> str:
    """SessionStart runs after each compaction too, which its payload tells."""
    if command != "session-start":
        return f"{line} 2>/dev/null || true"
    return f"{line} 2>/dev/null || grep -q 'source.: *.compact' || echo {shlex.quote(notice(cure))}"


def in_powershell(program: str, arguments: list[str], cure: str) -> str:
    """There, a line that opens with a quoted path is a string, and no command."""
    otherwise = _quoted(notice(cure)) if arguments[0] == "session-start" else ""
    return f"try {{ & {_quoted(program)} {' '.join(arguments)} }} catch {{{otherwise}}}; exit 0"


def _quoted(text: str) -> str:
    """PowerShell takes the curly quotes for quotes too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def without(line: str) -> str:
    return re.sub(_IN_POWERSHELL, r"\1", re.sub(_IN_SH, "", line))
