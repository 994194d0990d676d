"""Claude Code's formats."""
