"""What the doors can ask for. Each operation does the work and raises; none prints."""
