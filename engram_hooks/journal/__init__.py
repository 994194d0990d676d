"""From a session's transcript to its automatic record."""
