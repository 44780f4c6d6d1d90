"""Findings, their causes, verdicts and reports."""
