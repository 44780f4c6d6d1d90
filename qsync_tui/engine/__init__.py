"""The one process that owns a database, and its client."""
