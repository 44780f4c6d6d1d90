"""What was written or decided, in a file beside the config that outlives any database."""
