"""What one session leaves for the next, and how the next is told."""
