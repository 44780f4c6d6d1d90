"""Panel 1: the verdicts, the strategies, and what to do next."""
