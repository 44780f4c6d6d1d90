"""`dlt_pull.py URL START END`: dlt's REST source into DuckDB, with Parquet load files, its fastest way. Prints rows."""

import sys

import dlt
from dlt.sources.rest_api import rest_api_source

url, start, end = sys.argv[1:]
paginator = {"type": "page_number", "base_page": 1, "page_body_path": "page", "total_path": None}
endpoint = {"path": "flows", "method": "POST", "data_selector": "data.list", "paginator": paginator}
endpoint["json"] = {"from": int(start), "to": int(end), "size": 200}
source = rest_api_source({"client": {"base_url": url}, "resources": [{"name": "flows", "endpoint": endpoint}]})
pipeline = dlt.pipeline("bench", pipelines_dir="pipelines", destination="duckdb", dataset_name="staged")
pipeline.run(source, loader_file_format="parquet")
print(pipeline.last_trace.last_normalize_info.row_counts["flows"])
