"""`python -m benchmarks.bare.table URL` copies `flows` out of PostgreSQL."""

import sys

import polars as pl
import psycopg

from benchmarks.bare.store import commit, hashed
from qsync_tui.connectors.databases.bulk_copy import copied
from qsync_tui.connectors.databases.lexicons import Statement

with psycopg.connect(sys.argv[1]) as connection:
    for name in ("numeric", "timestamp"):
        connection.adapters.register_loader(name, psycopg.types.string.TextLoader)
    cursor = connection.execute("select * from flows limit 0")
    batches = copied(cursor, Statement("select * from flows", {})) or ()
    frames = [hashed(pl.DataFrame({"key": each.fields(["id"], {})["id"].text, "data": each.texts})) for each in batches]
print(commit(0, 0, pl.concat(frames), []))
