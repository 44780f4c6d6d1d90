"""Which windows to read."""
