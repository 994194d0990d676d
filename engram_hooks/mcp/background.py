"""What the server does between calls, so that a call has less to do.

It begins once the client has the list of tools, so that the client's start waits for none of it.
"""

import os
import re
from contextlib import suppress

from engram_hooks import config, imports
from engram_hooks.store.folder import model_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Thread


class Background:
    def __init__(self) -> None:
        self._loading: Thread | None = None

    def work(self) -> None:
        """After each request."""
        if self._loading is None:
            import threading

            self._loading = threading.Thread(target=_load, daemon=True)
            self._loading.start()
        elif not self._loading.is_alive():
            _embed()

    def wait_until_loaded(self) -> None:
        """Before a call: two threads that import the same modules can each get a half-loaded one."""
        if self._loading:
            self._loading.join()
        imports.allow_libraries()


def _load() -> None:
    with suppress(Exception):  # the first call meets the same fault, and reports it
        imports.allow_libraries()
        from engram_hooks.mcp import tools  # noqa: F401
        from engram_hooks.operations import upkeep
        from engram_hooks.privacy.secrets import RULES

        for rule in RULES:
            re.compile(rule.pattern)
        _embed()
        upkeep.index_the_queue()


def _embed() -> None:
    if os.path.isdir(model_folder(config.data_home())):
        from engram_hooks.search import meaning

        meaning.work_in_the_background()
