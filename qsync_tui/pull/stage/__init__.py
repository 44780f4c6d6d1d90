"""Putting rows into the store, by one route."""
