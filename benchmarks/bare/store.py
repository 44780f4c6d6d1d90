"""Rows and their ledger, which are committed together."""

from collections.abc import Sequence

import duckdb
import polars as pl
import polars_hash

_ROW_GROUP = 122_880
database = duckdb.connect("bare.duckdb", config={"checkpoint_threshold": "160MB"})
database.execute("pragma disable_checkpoint_on_shutdown")  # qsync answers before its log is moved into the file, too
database.execute("""
    create table versions (
        strategy integer using compression rle, window_id integer using compression rle,
        page integer using compression rle, ended_by integer using compression uncompressed,
        key_hash ubigint using compression uncompressed, hash ubigint using compression uncompressed,
        key varchar using compression uncompressed, time bigint using compression uncompressed,
        data varchar using compression zstd,
        amount varchar using compression uncompressed, other varchar using compression uncompressed);
    create table pages (window_id integer, request varchar, served integer, total integer)
""")


class Stream:
    def __init__(self, pieces: Sequence[pl.DataFrame]) -> None:
        self.__arrow_c_stream__ = pl.concat([piece.rechunk().to_struct() for piece in pieces]).__arrow_c_stream__


def check(holds: object) -> None:
    if not holds:
        raise SystemExit("A check failed.")


def hashed(rows: pl.DataFrame) -> pl.DataFrame:
    check((rows["key"] >= "!").all())  # none is blank
    check(not rows["data"].str.contains("\\", literal=True).any())  # so none holds JSON in a string
    key, data = polars_hash.col("key"), polars_hash.col("data")
    return rows.with_columns(key_hash=key.nchash.xxh3_64(), hash=data.nchash.xxh3_64())


def commit(strategy: int, window: int, rows: pl.DataFrame, pages: Sequence[tuple[str, int, int]]) -> int:
    """No key may come twice, or be stored already."""
    check(rows["key_hash"].n_unique() == len(rows))
    database.register("incoming", Stream(list(rows.iter_slices(_ROW_GROUP))))
    database.begin()
    known = "select count(*) from versions where strategy = ? and key_hash in (select key_hash from incoming)"
    check(database.execute(known, [strategy]).fetchall() == [(0,)])
    insert = "insert into versions by name select *, ? as strategy, ? as window_id from incoming"
    database.execute(insert, [strategy, window]).fetchall()
    with database.appender("pages") as appender:
        appender.append_rows([window, *page] for page in pages)
    database.commit()
    return len(rows)
