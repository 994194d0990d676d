"""Continuity between Claude Code sessions. The public API is `__all__`; the rest is internal."""

__version__ = "0.4.0"
__all__ = [
    "EngramError",
    "Hit",
    "InvalidInput",
    "Memory",
    "NextStep",
    "Proposal",
    "Saved",
    "Store",
    "StoreError",
    "Thread",
    "Turn",
]

TYPE_CHECKING = False  # nothing may be imported before `__main__` has put the standard library first
if TYPE_CHECKING:
    from engram_hooks.library.api import (
        EngramError,
        Hit,
        InvalidInput,
        Memory,
        NextStep,
        Proposal,
        Saved,
        Store,
        StoreError,
        Thread,
        Turn,
    )
else:

    def __getattr__(name: str) -> object:
        # Every hook imports this package, and none of them should pay for the API.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from engram_hooks.library import api

        return getattr(api, name)
