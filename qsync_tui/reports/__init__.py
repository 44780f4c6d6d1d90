"""A reconciliation's result as a file. In each kind, a user's text stays text."""
