"""Installing into Codex, and checking it."""
