"""Installing into Codex, and checking it. No hook imports this."""
