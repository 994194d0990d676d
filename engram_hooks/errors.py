"""The errors that a person or the model can act on. Each message ends with its remedy."""


class EngramError(Exception):
    """The base of every error that this package raises on purpose."""


class InvalidInput(EngramError):
    """An argument, payload or file was refused, and nothing was changed."""


class UnknownProject(InvalidInput):
    """No project that the caller may see has the name that it gave."""


class NameOfTheRemote(UnknownProject):
    """It is what Engram would call the caller's own project."""


class ConfigError(EngramError):
    """A setting cannot be used."""


class Fetching(EngramError):
    """The plugin's dependencies are on their way. It is no fault."""


class MeaningError(EngramError):
    """Search by meaning cannot be used. Search by words still can."""


class MemoryOff(EngramError):
    """The user has turned memory off here. It is no fault."""


class Excluded(MemoryOff):
    """The hooks are to leave this session alone."""


class Denied(Excluded):
    """The hook is to refuse the session's calls to the tools as well, since the server cannot tell."""


class StoreError(EngramError):
    """The store could not be read or written."""


class StoreLocked(StoreError):
    """Another process has held the write lock for longer than this one could wait."""


class Upgrading(StoreLocked):
    """Another process is migrating the store. It is no fault."""


class StoreUnwritable(StoreError):
    """The disk is full or read-only. What is stored can still be read."""


class StoreDamaged(StoreError):
    """SQLite reports that the file is corrupt."""


class StoreTooNew(StoreError):
    """A later release has migrated the store."""
