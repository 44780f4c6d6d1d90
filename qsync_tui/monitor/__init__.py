"""Schedules, breakers, alerts and metrics."""
