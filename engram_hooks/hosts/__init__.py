"""The coding agents that run our hooks."""
