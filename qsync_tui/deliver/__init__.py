"""Writing missing rows to the target, never twice."""
