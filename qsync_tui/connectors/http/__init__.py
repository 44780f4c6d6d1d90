"""Rows from an API: requests, their limits and retries, and what a reply says of its rows."""
