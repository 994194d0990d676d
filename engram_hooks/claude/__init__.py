"""Claude Code's formats. No other package knows its field names."""
