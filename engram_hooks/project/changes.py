"""Git's answers and drift, each worked out once for a briefing."""

from engram_hooks.project import drift
from engram_hooks.project.git import Checkout
from engram_hooks.project.git_queries import GitQueries
from engram_hooks.store.memories import Memory


class Asker:
    def __init__(self) -> None:
        self._queries: dict[str, GitQueries] = {}
        self._drifts: dict[tuple[str, str, str], dict[str, str]] = {}

    def of(self, checkout: Checkout) -> GitQueries:
        return self._queries.setdefault(checkout.root, GitQueries(checkout))

    def uncommitted(self, checkout: Checkout) -> dict[str, bool] | None:
        return self.of(checkout).uncommitted

    def drifted(self, memory: Memory, checkout: Checkout) -> dict[str, str]:
        key = memory.files, memory.root, checkout.root
        if key not in self._drifts:
            self._drifts[key] = drift.of_files(memory, checkout)
        return self._drifts[key]
