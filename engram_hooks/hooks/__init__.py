"""The door for hook events."""
