"""Finding memories: on request, and unasked when a prompt is submitted."""
