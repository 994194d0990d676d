"""Reading the store even when its disk is full or read-only."""

from collections.abc import Callable
from typing import TypeVar

from engram_hooks.config import Config
from engram_hooks.errors import StoreUnwritable
from engram_hooks.store.connection import connect
from engram_hooks.store.database import Database

Result = TypeVar("Result")


def read(config: Config, action: Callable[[Database], Result]) -> Result:
    """A reader also writes, to catch up and to index. Where it cannot, it does all of that on a copy in memory."""
    try:
        with connect(config) as db:
            return action(db)
    except StoreUnwritable:
        with connect(config, dry_run=True) as db:
            return action(db)
