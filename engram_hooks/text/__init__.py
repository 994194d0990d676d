"""The memory protocol as pure functions. Nothing here does I/O."""
