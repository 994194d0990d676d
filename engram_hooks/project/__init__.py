"""Which project a folder belongs to, and how its repository has moved on."""
