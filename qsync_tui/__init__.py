"""qsync: pull paginated APIs into DuckDB, prove that nothing was lost, and explain every discrepancy."""

__version__ = "0.3.0"
