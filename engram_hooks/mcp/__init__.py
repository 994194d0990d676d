"""The door for the model: a stdio MCP server."""
