"""What the server does between calls, so that a call has less to do.

It begins once the client has the list of tools, so that the client's start waits for none of it.
"""

import os
import re
import threading
from contextlib import suppress

from engram_hooks import config, imports
from engram_hooks.store.folder import model_folder


class Background:
    def __init__(self) -> None:
        self._loaded: threading.Event | None = None

    def work(self) -> None:
        """After each request."""
        if self._loaded is None:
            self._loaded = threading.Event()
            threading.Thread(target=_prepare, args=[self._loaded], daemon=True).start()
        elif self._loaded.is_set():
            _embed()

    def try_to_import(self, module: str) -> bool:
        """Import this module of `mcp`. False if the package's files no longer fit the code that is running."""
        if self._loaded:
            self._loaded.wait()  # two threads that import the same library can each get a half-loaded one
        imports.allow_libraries()
        try:
            __import__(f"engram_hooks.mcp.{module}")
        except (ImportError, AttributeError) as fault:
            if imports.is_from_an_upgrade(fault):
                return False
            raise
        return True


def _prepare(loaded: threading.Event) -> None:
    with suppress(Exception):  # the first call meets the same fault, and reports it
        try:
            imports.allow_libraries()
            from engram_hooks.mcp import tools  # noqa: F401
            from engram_hooks.operations import upkeep
            from engram_hooks.privacy.secrets import RULES

            _embed()
        finally:
            loaded.set()
        for rule in RULES:
            re.compile(rule.pattern)
        upkeep.index_the_queue()


def _embed() -> None:
    if os.path.isdir(model_folder(config.data_home())):
        from engram_hooks.search import meaning

        meaning.work_in_the_background()
