"""Windows, paging, and the proof that a window is complete."""
