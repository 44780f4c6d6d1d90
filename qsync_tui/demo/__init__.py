"""Simulated vendors, for `qsync demo` and the tests."""
