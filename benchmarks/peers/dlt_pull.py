"""`dlt_pull.py URL START END`: dlt at its fastest, with a day on each of 8 threads, Arrow tables and Parquet files."""

import sys
from collections.abc import Iterator
from itertools import count
from typing import Any

import dlt
import orjson
import pyarrow
from dlt.sources.helpers import requests

url, start, end, DAY = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), 86_400_000


def day(begins: int) -> Any:
    rows: list[Any] = []
    for page in count(1):
        ask = {"from": begins, "to": begins + DAY, "page": page, "size": 200}
        data = orjson.loads(requests.post(url, json=ask).content)["data"]
        rows += data["list"]
        if len(rows) >= data["total"]:
            break
    return pyarrow.Table.from_pylist(rows)


def flows() -> Iterator[Any]:
    yield from map(dlt.defer(day), range(start, end, DAY))


dlt.config["extract.workers"] = 8
pipeline = dlt.pipeline("bench", pipelines_dir="pipelines", destination="duckdb", dataset_name="staged")
pipeline.run(dlt.resource(flows), loader_file_format="parquet")
print(pipeline.last_trace.last_normalize_info.row_counts["flows"])
