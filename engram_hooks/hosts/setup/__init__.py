"""What installing and checking need on any host."""
