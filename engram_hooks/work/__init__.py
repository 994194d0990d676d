"""What each session leaves, and which work is open."""
