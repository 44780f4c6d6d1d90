"""`dlt_table.py URL`: the table `flows` into DuckDB, by dlt on ConnectorX. Prints how many rows."""

import sys

import dlt
from dlt.sources.sql_database import sql_table

pipeline = dlt.pipeline("bench", pipelines_dir="pipelines", destination="duckdb", dataset_name="staged")
pipeline.run(sql_table(sys.argv[1], "flows", backend="connectorx"), loader_file_format="parquet")
print(pipeline.last_trace.last_normalize_info.row_counts["flows"])
