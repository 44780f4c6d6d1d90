"""Loads `source.csv` and `target.csv` into a DuckDB file as text, and joins them. Prints how many rows differ."""

import duckdb

with duckdb.connect("by_hand.duckdb") as connection:
    for side in ("source", "target"):
        connection.execute(f"create table {side} as from read_csv('../{side}.csv', all_varchar = true)")
    connection.execute("""
        create table differences as
        select code, reference from source full join target on code = reference
        where source.amount::decimal(18, 2) is distinct from target.amount::decimal(18, 2)
    """)
    print(connection.execute("select count(*) from differences").fetchall()[0][0])
