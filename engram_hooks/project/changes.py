"""Finding what has changed in a work tree. The briefing can do without these answers, so an `Asker` gives up soon."""

import time

from engram_hooks.project import drift, git
from engram_hooks.project.git import Checkout
from engram_hooks.store.memories import Memory

_DEADLINE = 0.3  # seconds
_STATUS_WIDTH = len("?? ")


class Asker:
    def __init__(self) -> None:
        self._seconds_left = _DEADLINE
        self._statuses: dict[str, dict[str, bool] | None] = {}
        self._drifts: dict[tuple[str, str, str], dict[str, str]] = {}

    def ask(self, checkout: Checkout, *arguments: str) -> list[str] | None:
        """The items of an answer that `-z` separates. None outside git, or when git fails or takes too long."""
        if not checkout.git_dir or self._seconds_left <= 0:
            return None
        began = time.monotonic()
        answer = git.run(checkout.root, *arguments, seconds=self._seconds_left)
        self._seconds_left -= time.monotonic() - began
        if answer is None:
            return None
        return list(filter(None, answer.split("\0")))

    def uncommitted(self, checkout: Checkout) -> dict[str, bool] | None:
        """Each path, and whether it is a file that git knows and that was merely modified. Git is asked once."""
        if checkout.root not in self._statuses:
            self._statuses[checkout.root] = self._status(checkout)
        return self._statuses[checkout.root]

    def drifted(self, memory: Memory, checkout: Checkout) -> dict[str, str]:
        """`drift.of_files`, worked out once."""
        key = memory.files, memory.root, checkout.root
        if key not in self._drifts:
            self._drifts[key] = drift.of_files(memory, checkout)
        return self._drifts[key]

    def _status(self, checkout: Checkout) -> dict[str, bool] | None:
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
        items = self.ask(checkout, "status", *options)
        if items is None:
            return None
        files = (item for item in items if not item.endswith("/"))  # a folder is another repository
        return {item[_STATUS_WIDTH:]: item[:_STATUS_WIDTH].strip() in ("M", "MM") for item in files}

    def stashed(self, checkout: Checkout) -> list[str]:
        """The files in the newest stash."""
        return self.ask(checkout, "stash", "show", "-z", "--name-only", "--include-untracked") or []

    def in_latest_commits(self, checkout: Checkout, count: int) -> list[str]:
        if not count:
            return []
        return self.ask(checkout, "log", f"-{count}", "-z", "--format=", "--name-only", "--no-renames") or []
