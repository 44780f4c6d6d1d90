"""Reconciling staged rows, and all that is kept of it: findings, acceptances, notes, pairs and sign-offs."""
