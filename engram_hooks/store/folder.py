"""The names of the store's files in the data folder."""

import os
import time

from engram_hooks.files import listing

SIDE_FILES = ("-wal", "-shm", "-journal")  # the suffixes of what SQLite keeps beside a database


def store_path(home: str) -> str:
    return os.path.join(home, "memory.db")


def lock_path(home: str) -> str:
    return os.path.join(home, "lock.db")


def view_path(home: str) -> str:
    return os.path.join(home, "view.html")


def backup_folder(home: str) -> str:
    return os.path.join(home, "backups")


def draft_path(home: str, memory_id: int) -> str:
    return os.path.join(home, "drafts", f"{memory_id}.md")


def drafts(home: str) -> list[str]:
    """With whatever an editor has left beside them."""
    return listing(os.path.join(home, "drafts"))


def model_folder(home: str) -> str:
    """Search by meaning is on while this exists."""
    return os.path.join(home, "meaning")


def disabled_folder(home: str) -> str:
    return os.path.join(home, "disabled")


def unfinished_repair(home: str) -> str:
    """The new store, while `repair` builds it."""
    return os.path.join(home, "repairing.db")


def finished_repair(home: str) -> str:
    """The new store, from when it is whole until it has taken the old store's place."""
    return os.path.join(home, "repaired.db")


def stamp(moment: float) -> str:
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e6):06}Z"


def damaged_path(home: str, moment: float) -> str:
    return os.path.join(home, f"damaged-{stamp(moment)}.db")


def damaged(home: str) -> list[str]:
    """The stores that `repair` replaced, with their side files."""
    return starting_with(os.path.join(home, "damaged-"))


def unmerged_folder(home: str, moment: float) -> str:
    return os.path.join(home, f"unmerged-{stamp(moment)}")


def unmerged(home: str) -> list[str]:
    """The backup folders of stores that went missing, oldest first."""
    return starting_with(os.path.join(home, "unmerged-"))


def starting_with(prefix: str) -> list[str]:
    return [path for path in listing(os.path.dirname(prefix)) if path.startswith(prefix)]
