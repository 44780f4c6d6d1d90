"""How rows get in and out: HTTP with each vendor's dialect, and files."""
