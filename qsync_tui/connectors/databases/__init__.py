"""Rows from a system's own database."""
