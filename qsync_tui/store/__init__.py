"""The DuckDB file. No other package imports duckdb."""
