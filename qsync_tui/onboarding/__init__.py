"""From what an operator has in hand to a strategy that pulls: `qsync init`, and the probe that finishes its work."""
