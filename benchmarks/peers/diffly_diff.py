"""`diffly_diff.py SUFFIX`: compares source with target, writes the rows that differ, and prints how many there are."""

import sys

import polars as pl
from diffly import compare_frames

read = pl.read_parquet if sys.argv[1] == "parquet" else pl.read_csv
source = read(f"source.{sys.argv[1]}")
target = read(f"target.{sys.argv[1]}", columns=["biReferenceId", "amount"]).rename({"biReferenceId": "fundCode"})
compared = compare_frames(source, target, primary_key="fundCode")
parts = pl.collect_all(part(lazy=True) for part in (compared.left_only, compared.right_only, compared.joined_unequal))
for number, part in enumerate(parts):
    part.write_csv(f"theirs{number}.csv")
print(sum(map(len, parts)))
