"""Command lines for the person to paste into a POSIX shell."""

import os
import shlex


def in_folder(line: str, folder: str) -> str:
    """Without the `cd` if the folder is gone."""
    return f"cd {shlex.quote(folder)} && {line}" if os.path.isdir(folder) else line
