"""The numbered panels."""
