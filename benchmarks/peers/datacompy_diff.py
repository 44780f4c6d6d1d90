"""datacompy's Polars comparison of source.parquet with target.parquet. Prints how many rows differ."""

import polars as pl
from datacompy import PolarsCompare

source = pl.read_parquet("source.parquet")
target = pl.read_parquet("target.parquet", columns=["biReferenceId", "amount"]).rename({"biReferenceId": "fundCode"})
compared = PolarsCompare(source, target, join_columns="fundCode")
print(len(compared.df1_unq_rows) + len(compared.df2_unq_rows) + len(compared.all_mismatch()))
