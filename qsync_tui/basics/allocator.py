"""How Polars treats memory that it has freed."""

import os

# By default a large block goes back to the system at once. Taking it again cost a fifth of a large `diff`.
# With one arena, what one thread has freed serves the others too.
_SETTINGS = "oversize_threshold:0,dirty_decay_ms:5000,narenas:1"


def reuse_freed_memory() -> None:
    """It must come before Polars is loaded. An engine that this process starts inherits it."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", _SETTINGS)
