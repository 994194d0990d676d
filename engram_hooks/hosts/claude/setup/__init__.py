"""Wiring engram-hooks into Claude Code, and checking that wiring. No hook imports this."""
