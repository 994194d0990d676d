"""Wiring into OpenCode, and checking that wiring."""
